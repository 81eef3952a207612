"""What a function or a class consists of, so that editing it changes its identity.

A library's code counts by its name and the library's version. All other code, the workbench's as well as the user's,
counts by its bytecode and by everything that the bytecode refers to. So the identity is that of the code that runs,
also after a reload or a patch, and comments, docstrings and line numbers are no part of it.

Which files the user's code reads cannot be told from its bytecode. So it is watched: `files_read` has what each of
their functions has opened in this process.
"""

import dis
import functools
import importlib
import importlib.metadata
import importlib.util
import os
import site
import sys
import sysconfig
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType

from workbench.storage.folders import PACKAGE

LIBRARY_FOLDERS = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
PLUMBING = ("workbench.storage", "workbench.progress")  # these change no result, so they count as a library


def in_workbench(module: str) -> bool:
    return module.partition(".")[0] == "workbench"


def is_library(module: str | None) -> bool:
    """Whether a module belongs to Python or to an installed library, and so is not being edited."""
    if not module or module == "__main__":
        return False
    if in_workbench(module):
        return module.startswith(PLUMBING)
    return _is_installed(module.partition(".")[0])


@functools.cache
def _is_installed(package: str) -> bool:
    if package in sys.stdlib_module_names:
        return True
    try:
        spec = importlib.util.find_spec(package)  # this finds it without importing it
    except ValueError:  # a module that was made in memory
        return False
    if spec is None:
        return False
    places = [spec.origin] if spec.origin else list(spec.submodule_search_locations or [])
    folders = [Path(folder).resolve() for folder in LIBRARY_FOLDERS]
    return any(Path(place).resolve().is_relative_to(folder) for place in places for folder in folders)


@dataclass(frozen=True)
class Version:
    """That of an installed library."""

    text: str


@functools.cache
def library_version(module: str) -> Version:
    package = module.partition(".")[0]
    if package == "workbench" or package in sys.stdlib_module_names:
        return Version("")
    try:
        return Version(importlib.metadata.version(package))
    except importlib.metadata.PackageNotFoundError:  # it is installed under another name, as scikit-learn is
        return Version(str(getattr(importlib.import_module(package), "__version__", "")))


def importable_name(value: object) -> str | None:
    """The name under which another process could import a function or a class, if there is one."""
    module = getattr(value, "__module__", None)
    name = getattr(value, "__qualname__", None)
    if not isinstance(module, str) or not isinstance(name, str) or module == "__main__":
        return None
    owner: object = sys.modules.get(module)
    for part in name.split("."):
        owner = getattr(owner, part, None)
    return f"{module}.{name}" if owner is value or module == "builtins" else None


def members(owner: type | ModuleType) -> dict[str, object]:
    """What was written in a class or a module, without Python's own bookkeeping."""
    return {
        name: member
        for name, member in sorted(vars(owner).items())
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_impl"))
    }


@dataclass(frozen=True)
class Bytecode:
    """What one function's code does and mentions, with the functions and comprehensions nested in it."""

    steps: str
    global_names: tuple[str, ...]
    imports: tuple[tuple[str, tuple[str, ...]], ...]  # each a module, and the names taken from it
    attributes: tuple[str, ...]


@functools.lru_cache(4096)
def read_bytecode(code: CodeType) -> Bytecode:
    steps: list[object] = [code.co_varnames, code.co_argcount, code.co_kwonlyargcount, code.co_exceptiontable]
    global_names: list[str] = []
    imports: list[tuple[str, tuple[str, ...]]] = []
    attributes = list(code.co_names)
    instructions = list(dis.get_instructions(code))
    for position, instruction in enumerate(instructions):
        argument = code.co_consts[instruction.arg or 0] if instruction.opcode in dis.hasconst else instruction.argval
        if isinstance(argument, CodeType):
            nested = read_bytecode(argument)
            global_names += nested.global_names
            imports += nested.imports
            attributes += nested.attributes
            argument = nested.steps
        elif instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            global_names.append(argument)
        elif instruction.opname == "IMPORT_NAME":
            level, taken = [step.argval for step in instructions[:position] if step.opname != "EXTENDED_ARG"][-2:]
            imports.append(("." * level + argument, taken or ()))
        elif isinstance(argument, frozenset):  # its order differs between processes
            argument = sorted(map(repr, argument))
        steps.append((instruction.opname, argument))
    return Bytecode(repr(steps), tuple(global_names), tuple(imports), tuple(sorted(set(attributes))))


def function_parts(function: FunctionType) -> list[object]:
    """A function's code, and the values that it can reach: defaults, enclosed variables, globals and imports."""
    module = function.__globals__.get("__name__", "")
    bytecode = read_bytecode(function.__code__)
    enclosed = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable that has no value yet
            enclosed.append(cell.cell_contents)
    parts: list[object] = [bytecode.steps, function.__defaults__, function.__kwdefaults__, enclosed]
    if is_library(module):  # such as the wrapper that a library's decorator makes
        return parts
    parts.append(vars(function))
    for name in dict.fromkeys(bytecode.global_names):
        if name in function.__globals__:
            parts += _reached(name, function.__globals__[name], module, bytecode.attributes)
    for imported, taken in bytecode.imports:
        parts += _imported(imported, taken, function.__globals__.get("__package__"), bytecode.attributes)
    return parts


def _imported(name: str, taken: tuple[str, ...], package: str | None, attributes: tuple[str, ...]) -> list[object]:
    """What an import inside a function brings in. A library is not imported, since that may take seconds."""
    if is_library(name):
        return [library_version(name)]
    try:
        module = importlib.import_module(name, package)
        __import__(module.__name__, fromlist=taken)  # also loads those of the names that are submodules
    except ImportError:
        return []
    return _reached(name, module, module.__name__, attributes)


def _reached(name: str, value: object, home: str, attributes: tuple[str, ...]) -> list[object]:
    """What code can get at through one variable of the module `home`, given the attribute names that it mentions."""
    if isinstance(value, ModuleType) and in_workbench(value.__name__) and not is_library(value.__name__):
        parts: list[object] = []
        for attribute in attributes:
            is_submodule = f"{value.__name__}.{attribute}" in sys.modules
            if attribute in getattr(value, "__all__", ()) or is_submodule or attribute in vars(value):
                remaining = tuple(other for other in attributes if other != attribute)
                parts += _reached(attribute, getattr(value, attribute, None), value.__name__, remaining)
        return parts
    if not in_workbench(home) or callable(value) or isinstance(value, ModuleType):
        return [value]
    return [value] if name.isupper() else []  # a variable that is not in capitals holds working state


files_read: defaultdict[CodeType, set[str]] = defaultdict(set)  # with the folders that it has listed
NOT_THE_USERS = (*LIBRARY_FOLDERS, str(PACKAGE), "/proc/", "/sys/", "/dev/")


def n_files_read() -> int:
    return sum(map(len, list(files_read.values())))


def _watch(event: str, arguments: tuple) -> None:
    """Python calls this whenever a file is opened or a folder listed, and on some other events."""
    if event not in ("open", "os.listdir", "os.scandir") or not isinstance(arguments[0], str | bytes | os.PathLike):
        return
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        return
    path = os.fsdecode(arguments[0])
    if path.startswith(NOT_THE_USERS):
        return
    readers = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        module = frame.f_globals.get("__name__", "")
        if module.startswith(("importlib", "workbench.storage")):  # an import, or our own cache
            break
        if not in_workbench(module) and not frame.f_code.co_filename.startswith(NOT_THE_USERS):
            readers.append(frame.f_code)
        frame = frame.f_back
    for reader in readers:
        files_read[reader].add(path)


sys.addaudithook(_watch)
