"""Makes small bugs in Python code by rule, so that nobody chooses them."""

import ast
import copy
import difflib
from collections.abc import Iterator
from typing import Any, NamedTuple

_PAIRS: list[tuple[Any, Any]] = [
    (ast.Add, ast.Sub),
    (ast.Mult, ast.Div),
    (ast.BitAnd, ast.BitOr),
    (ast.And, ast.Or),
    (ast.Eq, ast.NotEq),
    (ast.Lt, ast.GtE),
    (ast.Gt, ast.LtE),
    (ast.In, ast.NotIn),
    (ast.Is, ast.IsNot),
]
_OPERATORS = dict(_PAIRS) | {new: old for old, new in _PAIRS} | {ast.Pow: ast.Mult, ast.Mod: ast.FloorDiv}


class Change(NamedTuple):
    kind: str
    function: str  # Qualified by its class.
    node: ast.expr | ast.stmt
    new: str

    def __str__(self) -> str:
        return f"{self.function}: {ast.unparse(self.node)} → {self.new}"


def functions(source: bytes) -> Iterator[tuple[str, ast.FunctionDef]]:
    for node in ast.parse(source).body:
        prefix, members = (f"{node.name}.", node.body) if isinstance(node, ast.ClassDef) else ("", [node])
        yield from ((prefix + each.name, each) for each in members if isinstance(each, ast.FunctionDef))


def bugs(source: bytes) -> Iterator[Change]:
    for name, function in functions(source):
        nodes = [node for statement in function.body for node in ast.walk(statement)]
        variables = variables_of(function)
        for node in nodes:
            if isinstance(node, ast.expr | ast.stmt):
                yield from (Change(kind, name, node, new) for kind, new in replacements(node, variables))


def harmless_edits(source: bytes) -> Iterator[Change]:
    """Each names a function's result before returning it."""
    for name, function in functions(source):
        if isinstance(last := function.body[-1], ast.Return) and last.value:
            new = f"answer = {ast.unparse(last.value)}\n{' ' * last.col_offset}return answer"
            yield Change("harmless", name, last, new)


def applied(source: bytes, changes: list[Change]) -> bytes:
    """The changes must not overlap."""
    lines = source.splitlines(keepends=True)
    for change in sorted(changes, key=lambda change: -change.node.lineno):
        node, last = change.node, change.node.end_lineno or 0
        before, after = lines[node.lineno - 1][: node.col_offset], lines[last - 1][node.end_col_offset :]
        lines[node.lineno - 1 : last] = [before + change.new.encode() + after]
    return b"".join(lines)


def variables_of(function: ast.AST) -> set[str]:
    """Its arguments, its local names, and the attributes of those."""
    nodes = list(ast.walk(function))
    names = {node.arg for node in nodes if isinstance(node, ast.arg)}
    names |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    attributes = {
        ast.unparse(node)
        for node in nodes
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in {*names, "self.config"}
    }
    return names | attributes


def replacements(node: Any, variables: set[str]) -> Iterator[tuple[str, str]]:
    other = copy.copy(node)
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign) and type(node.op) in _OPERATORS:
        other.op = _OPERATORS[type(node.op)]()
        yield "operator", ast.unparse(other) if isinstance(node, ast.stmt) else f"({ast.unparse(other)})"
    if isinstance(node, ast.Compare):
        other.ops = [_OPERATORS[type(node.ops[0])](), *node.ops[1:]]
        yield "operator", f"({ast.unparse(other)})"
    if isinstance(node, ast.UnaryOp):
        yield "sign", f"({ast.unparse(node.operand)})"
    if isinstance(node, ast.Return) and isinstance(node.value, ast.BinOp | ast.Call | ast.IfExp):
        yield "sign", f"return -({ast.unparse(node.value)})"
    if isinstance(node, ast.AugAssign | ast.Assign) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    ):
        yield "dropped statement", "pass"
    if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
        base, dot, word = ast.unparse(node).rpartition(".")
        if (root := word.removeprefix("arg").removeprefix("a").removesuffix("imum")) in ("min", "max"):
            yield "min and max", base + dot + word.replace(root, "max" if root == "min" else "min")
        elif base + dot + word in variables:
            siblings = [each.rpartition(".")[2] for each in variables if each.rpartition(".")[0] == base]
            for nearest in difflib.get_close_matches(word, sorted(set(siblings) - {word, "self"}), 1, 0):
                yield "swapped name", base + dot + nearest
