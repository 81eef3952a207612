"""Which statements of a handed-in notebook are run to mark it: all but those that train models or draw."""

import ast
from dataclasses import dataclass

from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


@dataclass
class OwnCode:
    """The statements to run, in order, and whether a cell had to be left out because it is not Python."""

    statements: list[str]
    has_syntax_error: bool


def _bound(statement: ast.stmt) -> set[str]:
    """The notebook's variables that a statement sets."""
    if isinstance(statement, DEFINITIONS):
        return {statement.name}
    if isinstance(statement, IMPORTS):
        return {(alias.asname or alias.name).split(".")[0] for alias in statement.names}
    return _names(statement, ast.Store)


def _names(statement: ast.AST, context: type[ast.expr_context]) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, context)}


def _read(statement: ast.stmt) -> set[str]:
    """The notebook's variables that a statement reads: not arguments, local variables or a loop's own variable."""
    own = _names(statement, ast.Store) if isinstance(statement, DEFINITIONS) else set()
    for node in ast.walk(statement):
        if isinstance(node, ast.arg):
            own.add(node.arg)
        elif isinstance(node, ast.For | ast.comprehension):
            own |= _names(node.target, ast.Store)
    return _names(statement, ast.Load) - own


def _imports_workbench(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.ImportFrom):
        return (statement.module or "").split(".")[0] == "workbench"
    return isinstance(statement, ast.Import) and any(a.name.split(".")[0] == "workbench" for a in statement.names)


def _is_stub(statement: ast.stmt) -> bool:
    """Whether this defines a function that holds only a docstring, `pass`, `...` or `raise NotImplementedError`."""
    if not isinstance(statement, ast.FunctionDef):
        return False
    for line in statement.body:
        is_constant = isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
        gives_up = ast.unparse(line).startswith("raise NotImplementedError")
        if not (is_constant or gives_up or isinstance(line, ast.Pass)):
            return False
    return True


def _without_leftover_stubs(statements: list[ast.stmt]) -> list[ast.stmt]:
    """A copy of a stub must not replace the answer, wherever it stands."""
    answered = set()
    for statement in statements:
        if not _is_stub(statement):
            answered |= _bound(statement)
    return [statement for statement in statements if not (_is_stub(statement) and _bound(statement) <= answered)]


def _needed_by(exercises: list[str], statements: list[ast.stmt]) -> set[str]:
    """The exercises' names, the variables that their functions read, those that these are made from, and so on."""
    needed = set(exercises)
    while True:
        more = set(needed)
        for statement in statements:
            if _bound(statement) & needed:
                more |= _read(statement)
        if more == needed:
            return needed
        needed = more


def own_code(notebook: NotebookNode, exercises: list[str]) -> OwnCode:
    """The statements to run so that a notebook's answers to `exercises` are defined.

    A statement that uses the workbench, or a result of one that does, is left out unless an answer needs it.
    """
    statements: list[ast.stmt] = []
    has_syntax_error = False
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        try:
            python = TransformerManager().transform_cell(cell.source)  # magics such as %time become calls
            statements += ast.parse(python).body
        except (SyntaxError, ValueError, RecursionError):
            has_syntax_error = True
    statements = _without_leftover_stubs(statements)

    needed = _needed_by(exercises, statements)
    from_workbench = {"wb"}
    kept = []
    for statement in statements:
        uses_workbench = _imports_workbench(statement) or bool(_read(statement) & from_workbench)
        if uses_workbench:
            from_workbench |= _bound(statement)
        else:
            from_workbench -= _bound(statement)
        if not uses_workbench or isinstance(statement, DEFINITIONS) or _bound(statement) & needed:
            kept.append(ast.unparse(statement))
    return OwnCode(kept, has_syntax_error)
