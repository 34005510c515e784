"""The functions in a folder's text, and those that are still to be written."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass

from common.errors import UsageError

BLANK = "raise NotImplementedError('Write this function.')"  # As `ast.unparse` gives it.


@dataclass(frozen=True)
class Function:
    name: str  # For a method, with its class: "Agent.learn".
    file: str
    node: ast.FunctionDef

    @property
    def lines(self) -> slice:
        """Its place in the list of the file's lines, with its decorators."""
        first = min([self.node.lineno, *(each.lineno for each in self.node.decorator_list)])
        return slice(first - 1, self.node.end_lineno)

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.node.lineno}"

    @property
    def body(self) -> list[ast.stmt]:
        """Without the docstring."""
        return self.node.body[ast.get_docstring(self.node) is not None :]

    @property
    def is_blank(self) -> bool:
        return [ast.unparse(statement) for statement in self.body] == [BLANK]


def functions_of(sources: Mapping[str, bytes]) -> dict[str, Function]:
    """Those at the top level and in classes, outside of config.py. It raises `SyntaxError`.

    Where files share a name, agent.py's and main.py's count.
    """
    by_file = {file: _functions_in(file, sources[file]) for file in sorted(sources.keys() - {"config.py"})}
    found: dict[str, Function] = {}
    for file, functions in by_file.items():
        for name, function in functions.items():
            if name not in found or file in ("agent.py", "main.py"):
                found[name] = function
    return found


def _functions_in(file: str, source: bytes) -> dict[str, Function]:
    """As in Python, a later definition or import of a name replaces an earlier one."""
    if b"\0" in source:
        raise SyntaxError("it is not UTF-8 text", (file, 1, 1, ""))
    found: dict[str, Function] = {}
    for node in ast.parse(source, file).body:
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                found.pop(alias.asname or alias.name, None)
        prefix, members = (f"{node.name}.", node.body) if isinstance(node, ast.ClassDef) else ("", [node])
        for member in members:
            if isinstance(member, ast.FunctionDef):
                found[prefix + member.name] = Function(prefix + member.name, file, member)
    return found


def refuse_blanks(name: str, sources: Mapping[str, bytes]) -> None:
    if not any(b"Write this function." in source for source in sources.values()):
        return
    if blanks := [each for each in functions_of(sources).values() if each.is_blank]:
        raise UsageError(
            f"{name} has functions that are still to write: "
            + "; ".join(f"{each.name} ({each.place})" for each in blanks)
            + ". `zoo check --same` marks each one."
        )
