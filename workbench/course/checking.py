"""An exercise is a solution, inputs to try, and the usual mistakes. Only what a function does is ever judged."""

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
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np

PASSED, WRONG, NOT_ATTEMPTED = "passed", "wrong", "not attempted"
DIFFICULTIES = {1: "easy", 2: "medium", 3: "hard"}
RANDOM_CASES = 12
FREE_LINES, SECONDS = 10_000, 1.0  # a call may run so many lines, and then for so much processor time
Case = dict[str, Any]


class Endless(BaseException):
    """Not an Exception, so that the loop's own `except Exception` cannot swallow it."""


@dataclass
class Verdict:
    """True if the answer passed. A wrong one has its smallest failing `case`, and any usual `mistake`."""

    exercise: str
    status: str
    message: str = ""
    case: Case = field(default_factory=dict)
    differences: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # what → (expected, the student's)
    mistake: str = ""
    setting: str = ""

    def __bool__(self) -> bool:
        return self.status == PASSED

    def __repr__(self) -> str:
        lines = [f"{self.exercise}: {self.status}. {self.message}"]
        lines += [f"The smallest input that fails: {self.setting}".strip()] * bool(self.case)
        lines += [f"{name} = {written(value)}" for name, value in self.case.items()]
        for what, (expected, found) in self.differences.items():
            lines += [f"{what}, expected: {written(expected)}", f"{what}, yours: {written(found)}"]
        return "\n".join([*lines, *[f"A usual mistake that does just this: {self.mistake}"] * bool(self.mistake)])

    def _repr_html_(self) -> str:
        from workbench.course.desk import verdict_page

        return verdict_page(self)


def plain(value: Any) -> Any:
    """Tensors as arrays and NumPy's scalars as Python's, at any depth."""
    if hasattr(value, "detach"):
        value = value.detach().cpu().numpy()
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        return value.item()
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def written(value: Any) -> str:
    value = plain(value)
    if isinstance(value, np.ndarray):
        return np.array2string(value, precision=4, separator=", ", suppress_small=True, threshold=100)
    if isinstance(value, list):
        return f"[{', '.join(map(written, value[:40]))}{', …' * (len(value) > 40)}]"
    if isinstance(value, set) and value:
        return f"{{{', '.join(sorted(map(written, value)))}}}"
    return f"{value:.5g}" if isinstance(value, float) else repr(value)[:400]


def same(expected: Any, found: Any) -> bool:
    """Equal but for rounding, a small epsilon, and the kind of container."""
    expected, found = plain(expected), plain(found)
    try:
        if expected is None or isinstance(expected, str | Exception):
            return type(found) is type(expected) and str(found) == str(expected)
        if isinstance(expected, dict):
            found = dict(found)
            return set(found) == set(expected) and all(same(item, found[key]) for key, item in expected.items())
        if isinstance(expected, set):
            return set(found) == expected
        if isinstance(expected, list):
            return len(found) == len(expected) and all(map(same, expected, found))
        numbers = np.asarray(found, float)
        fits = found is not None and not isinstance(found, str) and numbers.shape == np.shape(expected)
        return fits and np.allclose(numbers, expected, rtol=1e-3, atol=1e-4, equal_nan=True)
    except (TypeError, ValueError):
        return False


def size(value: Any) -> int:
    value = plain(value)
    if isinstance(value, dict | list):
        return sum(map(size, value.values() if isinstance(value, dict) else value))
    return value.size if isinstance(value, np.ndarray) else 1


@contextmanager
def watched() -> Iterator[None]:
    """Stop an endless loop. Counting lines first spares a slow import, and processor time spares a busy machine."""
    lines, deadline, earlier = 0, 0.0, sys.gettrace()

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal lines, deadline
        if event == "call" and frame.f_globals.get("__spec__"):  # a library's code, and not a notebook's
            return None
        lines += 1
        if lines == FREE_LINES:
            deadline = time.thread_time() + SECONDS
        if lines > FREE_LINES and time.thread_time() > deadline:
            raise Endless
        return trace

    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(earlier)


def is_empty(function: Callable) -> bool:
    """Whether its body is no more than `pass` or `...`."""
    if not inspect.isfunction(function):
        return False
    steps = list(dis.get_instructions(function))
    returns_nothing = all(step.argval in (None, ...) for step in steps if "CONST" in step.opname)
    return returns_nothing and all(step.opname.startswith(("RESUME", "NOP", "LOAD_CONST", "RETURN")) for step in steps)


def call(function: Callable, **case: Any) -> dict[str, Any]:
    return {"result": function(*case.values())}


def _trouble(error: Exception, function: Callable) -> str:
    filename = getattr(getattr(function, "__code__", None), "co_filename", None)
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == filename]
    where = f" in the line `{own[-1].line}`" if own and own[-1].line else ""
    return f"{type(error).__name__}{where}: {str(error)[:300]}"


@dataclass
class Exercise:
    """`examples` are inputs chosen to show one thing each, and `draw(rng, n)` makes a random one that grows with n.

    `observe(function, **case)` calls a function, and names what came of it. `mistakes` are wrong functions.
    """

    solution: Callable
    notebook: str
    difficulty: int
    minutes: int
    examples: Iterable[tuple]
    draw: Callable[[np.random.Generator, int], tuple]
    hints: list[str]
    mistakes: dict[str, Any]
    observe: Callable[..., dict[str, Any]] = call
    setting: str = ""  # what a reader must know to follow a case

    @property
    def name(self) -> str:
        return self.solution.__name__

    def cases(self) -> list[Case]:
        """The smallest first."""
        rng, names = np.random.default_rng(0), list(inspect.signature(self.observe).parameters)[1:]
        names = list(inspect.signature(self.solution).parameters) if names == ["case"] else names
        drawn = [self.draw(rng, 3 + n // 2) for n in range(RANDOM_CASES)]
        return sorted((dict(zip(names, values, strict=True)) for values in [*self.examples, *drawn]), key=size)

    def outcome(self, function: Callable, case: Case) -> Any:
        """What was observed, or the error."""
        try:
            with warnings.catch_warnings(action="ignore"), watched():
                return plain(self.observe(function, **copy.deepcopy(case)))
        except Exception as error:
            return error

    def check(self, function: Callable) -> Verdict:
        cases, outcomes = self.cases(), []
        for case in cases:
            try:
                outcomes.append(self.outcome(function, case))
            except Endless:
                return Verdict(self.name, WRONG, "It had to be stopped. Does a loop never end?", case)
        if is_empty(function) or all(isinstance(outcome, NotImplementedError) for outcome in outcomes):
            return Verdict(self.name, NOT_ATTEMPTED, "Write the function's body, and run the cell again.")
        for case, found in zip(cases, outcomes, strict=True):
            if not same(expected := self.outcome(self.solution, case), found):
                break
        else:
            return Verdict(self.name, PASSED, f"Right on all {len(cases)} inputs.")
        if isinstance(found, Exception):
            message = f"It raised {_trouble(found, function)}"
            differences = {what: (value, "an error") for what, value in expected.items()}
        else:
            differences = {what: (expected[what], found.get(what)) for what in expected}
            differences = {what: both for what, both in differences.items() if not same(*both)}
            nothing = all(value is None for value in found.values())
            message = "It returned None. Is `return` missing?" if nothing else "Its result is not the expected one."
        mistake = self._diagnosis(case, found, cases, outcomes)
        return Verdict(self.name, WRONG, message, case, differences, mistake, self.setting)

    def _diagnosis(self, case: Case, found: Any, cases: list[Case], outcomes: list[Any]) -> str:
        """Of the mistakes that fail as the student does, the one that agrees with them most, if on most inputs."""
        agreement = {
            text: np.mean([same(self.outcome(wrong, other), own) for other, own in zip(cases, outcomes, strict=True)])
            for text, wrong in self.mistakes.items()
            if same(self.outcome(wrong, case), found)
        }
        return max((text for text in agreement if agreement[text] > 0.75), key=agreement.__getitem__, default="")

    def cell(self, solved: bool = False) -> str:
        """The exercise as its notebook has it."""
        code = inspect.getsource(self.solution)
        if not solved:
            docstring = ast.parse(code).body[0].body[0]  # type: ignore[attr-defined]
            code = "\n".join([*code.splitlines()[: docstring.end_lineno], "    raise NotImplementedError\n"])
        heading = f"# Exercise: {DIFFICULTIES[self.difficulty]}, about {self.minutes} minutes"
        return f"{heading}\n{code}\n\nwb.course.check({self.name})"
