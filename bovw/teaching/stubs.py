"""Deriving student.py from a solution, so that the two cannot drift apart."""

import ast
import importlib.util
from collections.abc import Collection
from pathlib import Path

from bovw.runtime.errors import BovwError
from bovw.teaching.parts import PARTS, functions_of

BUILT_IN = Path(__file__).with_name("solution.py")


def read_solution(path: str | None) -> str:
    """The source of an instructor's solution, or for None of the built-in one."""
    if path is None and not BUILT_IN.is_file():
        raise BovwError("This copy of bovw is for students, and has no solution. Give one with --solution.")
    try:
        source = importlib.util.decode_source(Path(path or BUILT_IN).read_bytes())
        ast.parse(source)
    except OSError as error:
        raise BovwError(f"Cannot read the solution {path}: {error.strerror}. Check the path.") from error
    except (SyntaxError, ValueError) as error:
        raise BovwError(f"The solution {path} is not valid Python: {error}. Mend it.") from error
    return source


def make_stubs(source: str, wanted: Collection[str]) -> str:
    """The source with the wanted functions cut down to their docstrings.

    Unless what stays uses them, other parts' functions and underscored names go. So does a main block.
    """
    nodes = ast.parse(source).body
    stubs = [node for node in nodes if isinstance(node, ast.FunctionDef) and node.name in wanted]
    if lacking := sorted(set(wanted) - {node.name for node in stubs if ast.get_docstring(node)}):
        raise BovwError(
            f"The solution must define, each with a docstring for students: {', '.join(lacking)}."
        )
    edits = [(_end(node.body[0]), _end(node), [_raising(node)]) for node in stubs]
    for node in stubs:
        del node.body[1:]

    graded = functions_of(PARTS) - set(wanted)
    secret = [node for node in nodes if any(name[0] == "_" or name in graded for name in _defines(node))]
    secret += [node for node in nodes if isinstance(node, ast.If) and "__name__" in _names(node, ast.Load)]
    while used := [node for node in secret if _defines(node) & _uses([n for n in nodes if n not in secret])]:
        secret = [node for node in secret if node not in used]
    # From the end of the statement before, so that comments and decorators go too.
    ends = [0, *map(_end, nodes)]
    edits += [(ends[index], _end(node), []) for index, node in enumerate(nodes) if node in secret]

    lines = source.split("\n")
    for start, stop, replacement in sorted(edits, reverse=True):
        lines[start:stop] = replacement
    return "\n".join(lines)


def describe_stubs(source: str) -> dict[str, tuple[str, str]]:
    """Each function's call, without annotations, and its docstring."""
    return {
        node.name: (
            f"{node.name}({', '.join(one.arg for one in node.args.args)})",
            ast.get_docstring(node) or "",
        )
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef)
    }


def _raising(function: ast.FunctionDef) -> str:
    return f'{" " * function.body[0].col_offset}raise NotImplementedError("{function.name}")'


def _end(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def _defines(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    return _names(node, ast.Store) if isinstance(node, ast.Assign | ast.AnnAssign) else set()


def _uses(nodes: list[ast.stmt]) -> set[str]:
    return {name for node in nodes for name in _names(node, ast.Load)}


def _names(node: ast.stmt, use: type[ast.expr_context]) -> set[str]:
    return {one.id for one in ast.walk(node) if isinstance(one, ast.Name) and isinstance(one.ctx, use)}
