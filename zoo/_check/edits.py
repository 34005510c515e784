"""The edits that set a folder's text apart from its parent's, and the folder with one of them taken back."""

import ast
import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import decode_source

from common.runner import Algorithm, load_algorithm, without_comments

_MOST_SHOWN = 6


@dataclass(frozen=True)
class Edit:
    file: str
    line: int  # The first of the folder's lines, or the one before which the parent's were removed.
    function: str  # Empty outside of any function.
    theirs: tuple[str, ...]
    own: tuple[str, ...]

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}" + (f", in {self.function}" if self.function else "")

    @property
    def lines(self) -> range:
        return range(self.line, self.line + len(self.own))

    def shown(self) -> list[str]:
        lines = [self.place]
        for mark, texts in (("parent", self.theirs), ("yours", self.own)):
            code = [text.strip() for text in texts if text.strip()] or ["(nothing)"]
            code = code[:_MOST_SHOWN] + ["…"] * (len(code) > _MOST_SHOWN)
            lines += [f"  {mark + ':' if number == 0 else '':<8}{text}" for number, text in enumerate(code)]
        return lines


def edits_of(algorithm: Algorithm, parent: Algorithm) -> list[Edit]:
    """Leaves out those to comments and layout."""
    edits = []
    for file, source in algorithm.sources.items():
        own, theirs = _lines(source), _lines(parent.sources.get(file, b""))
        matcher = difflib.SequenceMatcher(None, theirs, own, autojunk=False)
        for kind, start, end, own_start, own_end in matcher.get_opcodes():
            if kind == "equal":
                continue
            lines, first, last = (own, own_start, own_end) if own_end > own_start else (theirs, start, end)
            function = next(filter(None, (function_at(lines, line + 1) for line in range(first, last))), "")
            edit = Edit(
                file, own_start + 1, function, tuple(theirs[start:end]), tuple(own[own_start:own_end])
            )
            if without_comments(_taken_back(source, edit)) != without_comments(source):
                edits.append(edit)
    return edits


def without(algorithm: Algorithm, edit: Edit) -> Algorithm:
    """It exists only in memory, and may not even compile."""
    sources = algorithm.sources | {edit.file: _taken_back(algorithm.sources[edit.file], edit)}
    return load_algorithm(algorithm.folder, sources)


def function_at(lines: list[str], line: int) -> str:
    """The qualified name of the outermost function around a line."""
    names: list[str] = []
    try:
        nodes = ast.parse("\n".join(lines)).body
    except SyntaxError:
        return ""
    while True:
        around = [node for node in nodes if node.lineno <= line <= (node.end_lineno or 0)]
        if not around or not isinstance(node := around[0], ast.ClassDef | ast.FunctionDef):
            return ".".join(names)
        names.append(node.name)
        nodes = node.body if isinstance(node, ast.ClassDef) else []


def statements_in_functions(source: bytes) -> Iterator[range]:
    """The lines of each statement that a function can run."""
    for function in ast.walk(ast.parse(source)):
        if isinstance(function, ast.FunctionDef):
            body = function.body[ast.get_docstring(function) is not None :]
            for node in (node for statement in body for node in ast.walk(statement)):
                if isinstance(node, ast.stmt):
                    yield range(node.lineno, (node.end_lineno or 0) + 1)


def _lines(source: bytes) -> list[str]:
    return [line.rstrip() for line in decode_source(source).split("\n")]


def _taken_back(source: bytes, edit: Edit) -> bytes:
    lines = _lines(source)
    lines[edit.line - 1 : edit.line - 1 + len(edit.own)] = edit.theirs
    return "\n".join(lines).encode()
