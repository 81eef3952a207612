"""The part of marking that runs inside a student's kernel. It imports little, since every notebook starts it anew."""

import json
import os
import sys
from collections.abc import Callable

from IPython import get_ipython
from IPython.display import display

import workbench
from workbench.course.exercises import find
from workbench.course.verdicts import NOT_ATTEMPTED, WRONG, Verdict

VERDICT = "text/x-verdict"  # the type of the output that carries a result back


class Examiner:
    """Follows a notebook as it runs, and checks its answers afterwards."""

    def __init__(self, names: list[str]) -> None:
        self.exercises = {name: find(name) for name in names}  # so their imports are not on the student's time
        self.answers: dict[str, Callable] = {}
        self.namespace = get_ipython().user_ns
        self.namespace["wb"] = workbench
        get_ipython().events.register("post_run_cell", self._note_answers)
        sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115

    def _note_answers(self, _: object) -> None:
        """Keep each answer as last defined, so that trying it out with `auc = auc(…)` does not lose it."""
        for name in self.exercises:
            if callable(self.namespace.get(name)):
                self.answers[name] = self.namespace[name]

    def report(self, name: str) -> None:
        """Send one exercise's status, and the reason if it is wrong."""
        self.namespace.update(self.answers)
        verdict = Verdict(name, NOT_ATTEMPTED)
        if name in self.answers:
            verdict = self.exercises[name].check(self.answers[name])
        reason = ""
        if verdict.status == WRONG:
            reason = verdict.mistake or verdict.message
        display({VERDICT: json.dumps([name, verdict.status, reason])}, raw=True)
