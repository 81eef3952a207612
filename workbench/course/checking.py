"""An exercise is a solution, inputs to try, and the usual mistakes. A check looks only at what a function does."""

import ast
import copy
import dis
import inspect
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from types import FrameType
from typing import TypeAlias

import numpy as np

from workbench.aliases import Fields
from workbench.course.verdicts import NOT_ATTEMPTED, PASSED, WRONG, Case, Verdict, plain, same, size

DIFFICULTIES = {1: "easy", 2: "medium", 3: "hard"}
RANDOM_CASES = 12
FREE_STEPS = 50_000  # a call may run so many bytecode instructions,
SECONDS = 1.0  # and then for so much processor time
ALIKE = 0.75  # an answer makes a usual mistake if it behaves the same on more than this share of the inputs

Observed: TypeAlias = dict[str, object]  # what came of a call, by name
Outcome: TypeAlias = Observed | Exception


class Endless(BaseException):
    """Stops a loop. It is not an Exception, so that the loop's own `except Exception` cannot swallow it."""


@contextmanager
def watched() -> Iterator[None]:
    """Stop an endless loop. Counting steps first spares a slow import, and processor time spares a busy machine."""
    steps = 0
    deadline = 0.0

    def trace(frame: FrameType, event: str, _: object) -> Callable | None:
        nonlocal steps, deadline
        if event == "call":
            if frame.f_globals.get("__spec__"):  # a library's code, and not a notebook's
                return None
            frame.f_trace_opcodes = True  # `while True: pass` never starts a new line
        steps += 1
        if steps == FREE_STEPS:
            deadline = time.thread_time() + SECONDS
        if steps > FREE_STEPS and time.thread_time() > deadline:
            raise Endless
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(earlier)


def is_empty(function: Callable) -> bool:
    """Whether a function's body is no more than `pass` or `...`."""
    if not inspect.isfunction(function):
        return False
    for step in dis.get_instructions(function):
        if not step.opname.startswith(("RESUME", "NOP", "LOAD_CONST", "RETURN")):
            return False
        if "CONST" in step.opname and step.argval not in (None, ...):
            return False
    return True


def call(function: Callable, **case: object) -> Observed:
    """The usual way to observe a function: call it, and keep its result."""
    return {"result": function(*case.values())}


def _describe(error: Exception, function: Callable) -> str:
    """An error, with the line of the student's function that raised it."""
    filename = function.__code__.co_filename if inspect.isfunction(function) else None
    lines = [frame.line for frame in traceback.extract_tb(error.__traceback__) if frame.filename == filename]
    where = f" in the line `{lines[-1]}`" if lines and lines[-1] else ""
    return f"{type(error).__name__}{where}: {str(error)[:300]}"


def _imports_for(function: Callable) -> list[str]:
    """The import statements of a function's file, cut down to the names that the function uses."""
    tree = ast.parse(inspect.getsource(function))
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    statements = []
    for statement in ast.parse(inspect.getsource(sys.modules[function.__module__])).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            statement.names = [alias for alias in statement.names if (alias.asname or alias.name) in used]
            if statement.names:
                statements.append(ast.unparse(statement))
    return statements


@dataclass
class Exercise:
    """A function for students to write.

    Attributes
    ----------
    solution : callable
        One right answer. Its name is the exercise's, and its signature and docstring make the stub.
    notebook : str
        The number of the notebook that holds the exercise, such as "03".
    difficulty : int
        1 (easy), 2 or 3 (hard).
    minutes : int
        How long it takes a student.
    examples : list of tuple
        Arguments that are chosen to show one thing each.
    draw : callable
        `draw(rng, n)` makes random arguments, which grow with n.
    hints : list of str
        Each gives more away.
    mistakes : dict
        {description: a wrong function}, for the mistakes that students usually make.
    observe : callable
        `observe(function, **case)` calls a function, and returns what came of it by name.
    setting : str
        What a reader must know to follow a case.
    """

    solution: Callable
    notebook: str
    difficulty: int
    minutes: int
    examples: Iterable[tuple]
    draw: Callable[[np.random.Generator, int], tuple]
    hints: list[str]
    mistakes: Fields
    observe: Callable[..., Observed] = call
    setting: str = ""

    @property
    def name(self) -> str:
        return self.solution.__name__

    @cached_property
    def cases(self) -> list[Case]:
        """The inputs that an answer is tried on, the smallest first."""
        names = list(inspect.signature(self.observe).parameters)[1:]
        if names == ["case"]:
            names = list(inspect.signature(self.solution).parameters)
        rng = np.random.default_rng(0)
        drawn = [self.draw(rng, 3 + n // 2) for n in range(RANDOM_CASES)]
        cases = [dict(zip(names, values, strict=True)) for values in [*self.examples, *drawn]]
        return sorted(cases, key=size)

    def outcome(self, function: Callable, case: Case) -> Outcome:
        """What was observed when a function got one input, or the error that it raised."""
        arguments = copy.deepcopy(case)
        try:
            with warnings.catch_warnings(action="ignore"), watched():
                observed = self.observe(function, **arguments)
            return plain(observed)
        except Exception as error:
            return error

    def check(self, function: Callable) -> Verdict:
        """Compare a function with the solution on every input."""
        outcomes = []
        for case in self.cases:
            try:
                outcomes.append(self.outcome(function, case))
            except Endless:
                return Verdict(self.name, WRONG, "It had to be stopped. Does a loop never end?", case)
        if is_empty(function) or all(isinstance(outcome, NotImplementedError) for outcome in outcomes):
            return Verdict(self.name, NOT_ATTEMPTED, "Write the function's body, and run the cell again.")
        for position, case in enumerate(self.cases):
            expected = plain(self.observe(self.solution, **copy.deepcopy(case)))
            if not same(expected, outcomes[position]):
                return self._wrong(function, expected, outcomes, position)
        return Verdict(self.name, PASSED, f"Right on all {len(outcomes)} inputs.")

    def _wrong(self, function: Callable, expected: Observed, outcomes: list[Outcome], failed: int) -> Verdict:
        """The verdict on a function whose first failure is on the input at position `failed`."""
        outcome = outcomes[failed]
        differences: dict[str, tuple[object, object]] = {}
        if isinstance(outcome, Exception):
            message = f"It raised {_describe(outcome, function)}"
            for what, value in expected.items():
                differences[what] = (value, "an error")
        else:
            message = "Its result is not the expected one."
            if all(value is None for value in outcome.values()):
                message = "It returned None. Is `return` missing?"
            for what, value in expected.items():
                if not same(value, outcome.get(what)):
                    differences[what] = (value, outcome.get(what))
        mistake = self._usual_mistake(outcomes, failed)
        return Verdict(self.name, WRONG, message, self.cases[failed], differences, mistake, self.setting)

    def _usual_mistake(self, outcomes: list[Outcome], failed: int) -> str:
        """Of the mistakes that fail as the student does, the one that behaves most like their function."""
        nearest = ""
        most_alike = ALIKE
        for description, wrong in self.mistakes.items():
            if not same(self.outcome(wrong, self.cases[failed]), outcomes[failed]):
                continue
            theirs = [self.outcome(wrong, case) for case in self.cases]
            alike = sum(map(same, theirs, outcomes)) / len(outcomes)
            if alike > most_alike:
                nearest = description
                most_alike = alike
        return nearest

    def cell(self, solved: bool = False) -> str:
        """The exercise as its notebook has it: the imports that it needs, its stub or its solution, and the check."""
        code = inspect.getsource(self.solution)
        if not solved:
            docstring = ast.parse(code).body[0].body[0]  # type: ignore[attr-defined]
            head = code.splitlines()[: docstring.end_lineno]
            code = "\n".join([*head, "    raise NotImplementedError\n"])
        lines = [f"# Exercise: {DIFFICULTIES[self.difficulty]}, about {self.minutes} minutes"]
        imports = _imports_for(self.solution)
        if imports:
            lines += [*_in_groups(imports), "", ""]
        return "\n".join([*lines, code, "", f"wb.course.check({self.name})"])


def _in_groups(imports: list[str]) -> list[str]:
    """Import statements with an empty line after the standard library's, as formatters want them."""
    standard = [line for line in imports if line.split()[1].split(".")[0] in sys.stdlib_module_names]
    others = [line for line in imports if line not in standard]
    return [*standard, "", *others] if standard and others else imports
