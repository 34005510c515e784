"""Rewrites a script in memory, so that each calculation reports its result to a `Log`. Its lines stay."""

import ast
import operator
from copy import deepcopy
from types import CodeType
from typing import Any

from .findings import Place
from .log import Log, Site

_NOTE, _WRITE, _OPERATORS = "__zoo_note__", "__zoo_write__", "__zoo_operators__"
_CALCULATIONS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Call, ast.Subscript)
_IN_PLACE = {ast.Add: "iadd", ast.Sub: "isub", ast.Mult: "imul", ast.Div: "itruediv"}
_UNTOUCHED = ("annotation", "returns", "decorator_list", "pattern", "bases", "type_params")


def rewritten(source: str, file: str, log: Log) -> tuple[CodeType, dict[str, Any]]:
    """The code, and the global names that it needs."""
    tree, log.tree = ast.parse(source, file), ast.parse(source, file)
    _Rewriter(source.split("\n"), log, _own_rewards(tree)).children(tree)
    code = compile(ast.fix_missing_locations(tree), file, "exec")
    return code, {_NOTE: log.note, _WRITE: log.write, _OPERATORS: operator}


def _own_rewards(tree: ast.AST) -> set[ast.AST]:
    """The statements that give the reward of `env.step` another value, within that step."""

    def assignments(node: ast.AST, name: str) -> list[ast.AST]:
        if isinstance(node, ast.Assign | ast.AugAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            return [node] if ast.unparse(target) == name else []
        inner = [*node.body, *node.orelse] if isinstance(node, ast.If) else []
        return [found for each in inner for found in assignments(each, name)]

    found: set[ast.AST] = set()
    for block in (node.body for node in ast.walk(tree) if isinstance(getattr(node, "body", None), list)):  # type: ignore[attr-defined]
        for index, statement in enumerate(block):
            match statement:
                case ast.Assign(
                    [ast.Tuple([_, ast.Name(name), _, _, _])], ast.Call(ast.Attribute(_, "step"))
                ):
                    found.update(each for later in block[index + 1 :] for each in assignments(later, name))
    return found


class _Rewriter:
    def __init__(self, lines: list[str], log: Log, own_rewards: set[ast.AST]) -> None:
        self._lines, self._log, self._own_rewards = lines, log, own_rewards
        self._scopes: list[str] = []
        self._operands: list[Site] = []  # Of the calculation that is being rewritten.

    def children(self, node: Any, logged: bool = False) -> Any:
        """Within a calculation, names and constants are `logged` too."""
        for name, part in ast.iter_fields(node):
            if name in _UNTOUCHED:
                continue
            if name == "func":  # What a method is called on is an operand, and the method is none.
                self.children(part, logged)
            elif isinstance(part, ast.AST):
                setattr(node, name, self._visit(part, logged)[0])
            elif isinstance(part, list):
                part[:] = [new for each in part for new in self._visit(each, logged)]
        return node

    def _visit(self, node: Any, logged: bool) -> list[Any]:
        if not isinstance(node, ast.AST) or isinstance(node, ast.JoinedStr):
            return [node]
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            self._scopes.append(node.name)
            self.children(node)
            self._scopes.pop()
            return [node]
        if isinstance(node, ast.Assign | ast.AugAssign):
            self._operands = []
            return [ast.copy_location(each, node) for each in self._assignment(node)]
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return [node]
        is_number = isinstance(node, ast.Constant) and isinstance(node.value, int | float)
        if isinstance(node, _CALCULATIONS) or (
            logged and (is_number or isinstance(node, ast.Name | ast.Attribute))
        ):
            return [self._noted(node)]
        return [self.children(node, logged or isinstance(node, ast.Return))]

    def _noted(self, node: Any, role: str = "") -> ast.expr:
        outer, self._operands = self._operands, []
        number = self._site(node, self._operands, role)
        self.children(node, isinstance(node, _CALCULATIONS))
        self._operands = outer
        outer.append(self._log.sites[number])
        return ast.copy_location(_call(_NOTE, ast.Constant(number), node), node)

    def _site(self, node: Any, operands: list[Site], role: str = "") -> int:
        place = Place(node.lineno, ".".join(self._scopes), self._lines[node.lineno - 1].strip())
        site = Site(deepcopy(node), place, operands, role)
        site.role = role or ("result" if site.called in ("step", "reset") else "")
        self._log.sites.append(site)
        return len(self._log.sites) - 1

    def _assignment(self, node: Any) -> list[ast.stmt]:
        changes = isinstance(node, ast.AugAssign)
        target, *others = [node.target] if changes else node.targets
        role = "reward" if node in self._own_rewards else ""
        if isinstance(target, ast.Subscript) and not others and (not changes or type(node.op) in _IN_PLACE):
            return [ast.Expr(self._write(node, target, changes))]
        if not isinstance(target, ast.Name) or not (changes or role):
            return [self.children(node, True)]
        number = self._site(node, self._operands, role)
        before = [ast.Expr(self._noted(ast.copy_location(_name(target.id), target)))] if changes else []
        after = ast.Expr(_call(_NOTE, ast.Constant(number), _name(target.id)))
        return [*before, self.children(node, True), after]

    def _write(self, node: Any, target: Any, changes: bool) -> ast.expr:
        number, keys = self._site(node, self._operands), []
        value = self._visit(node.value, True)[0]
        while isinstance(target, ast.Subscript):
            keys.append(_as_expression(target.slice))
            target = target.value
        change = ast.Attribute(_name(_OPERATORS), _IN_PLACE[type(node.op)], ast.Load()) if changes else None
        places = ast.Tuple(keys[::-1], ast.Load())
        return _call(_WRITE, ast.Constant(number), value, target, places, change or ast.Constant(None))


def _as_expression(key: Any) -> ast.expr:
    if isinstance(key, ast.Slice):
        return _call("slice", *(each or ast.Constant(None) for each in (key.lower, key.upper, key.step)))
    return ast.Tuple(list(map(_as_expression, key.elts)), ast.Load()) if isinstance(key, ast.Tuple) else key


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(_name(name), list(arguments), [])
