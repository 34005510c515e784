"""What a script's text adds, once a law has found a fault: lines that ran, and that show a slip."""

import ast
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from .findings import Place
from .log import Log

_OFTEN = 5


class Text:
    def __init__(self, log: Log, start: int) -> None:
        """`start` is the time of the first step, which the setting up comes before."""
        self._log = log
        self._busy = {
            site.place.line: site.place for site in log.sites if site.runs >= _OFTEN and site.last > start
        }

    def _nodes(self) -> Iterator[Any]:
        return (each for each in ast.walk(self._log.tree) if getattr(each, "lineno", 0) in self._busy)

    def doubled_name(self) -> Place | None:
        """The one line that hands on or stores a thing twice, as in (state, reward, state)."""
        lines, stored = set(), set()
        for node in self._nodes():
            match node:
                case ast.Tuple(items) | ast.List(items) | ast.Call(_, items) | ast.BoolOp(_, items) if (
                    _repeats(items)
                ):
                    lines.add(node.lineno)
                case ast.BinOp(left, ast.Sub() | ast.Div() | ast.BitOr() | ast.Add(), right) if _repeats(
                    [left, right]
                ):
                    lines.add(node.lineno)
                case ast.Assign([ast.Name(name)], ast.Name(other)) if name == other:
                    lines.add(node.lineno)
                case ast.Assign([ast.Subscript()], kept) | ast.Call(ast.Attribute(_, "append"), [kept]) if (
                    isinstance(kept, ast.Name | ast.Subscript)
                ):
                    if (key := (self._busy[node.lineno].function, ast.unparse(kept))) in stored:
                        lines.add(node.lineno)
                    stored.add(key)
        return self._busy[lines.pop()] if len(lines) == 1 else None

    @cached_property
    def _step(self) -> Any:
        """The busiest statement that unpacks the five results of a step."""
        runs = {site.place.line: site.runs for site in self._log.sites if site.called == "step"}
        steps = [
            node
            for node in self._nodes()
            if isinstance(node, ast.Assign)
            and node.value.lineno in runs
            and len(getattr(node.targets[0], "elts", ())) == 5
        ]
        return max(steps, key=lambda node: runs[node.value.lineno], default=None)

    @property
    def step(self) -> Place | None:
        return self._step and self._busy[self._step.lineno]

    def _flags(self) -> list[str]:
        return [ast.unparse(each) for each in self._step.targets[0].elts[2:4]] if self._step else []

    def join(self, *operators: type) -> Place | None:
        """Where `terminated` and `truncated` are joined by one of those."""
        for node in self._nodes():
            if (
                isinstance(getattr(node, "op", None), operators)
                and self._step
                and set(self._flags()) <= _names(node)
            ):
                return self._busy[node.lineno]
        return None

    def joins_one_flag(self) -> bool:
        joins = (each for each in self._nodes() if isinstance(each, ast.BoolOp) and _repeats(each.values))
        return any(_names(each) & set(self._flags()) for each in joins)

    def wrong_flag(self) -> Place | None:
        """Where `and` joins the flags, or `truncated` stands alone though `terminated` never does."""
        if (joined := self.join(ast.And, ast.BitAnd)) or not self._step:
            return joined
        alone: list[set[int]] = [set(), set()]
        for line in self._busy:
            names = {
                each.id
                for each in self._nodes()
                if each.lineno == line and isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)
            }
            used = [flag in names for flag in self._flags()]
            if sum(used) == 1:
                alone[used.index(True)].add(line)
        return self._busy[alone[1].pop()] if len(alone[1]) == 1 and not alone[0] else None

    def unfilled_array(self) -> Place | None:
        """The one array of zeros that the loop reads, and that no line writes into or hands on."""
        nodes = list(ast.walk(self._log.tree))
        places = {site.place.line: site.place for site in self._log.sites}
        indexed = [each for each in nodes if isinstance(each, ast.Subscript)]
        changed = {ast.unparse(each).partition("[")[0] for each in indexed if isinstance(each.ctx, ast.Store)}
        targets = Counter(
            ast.unparse(each) for each in nodes if isinstance(getattr(each, "ctx", None), ast.Store)
        )
        read = {
            ast.unparse(each.value)
            for each in self._nodes()
            if isinstance(each, ast.Subscript | ast.Attribute)
        }
        found = []
        for node in nodes:
            match node:
                case ast.Assign([target], ast.Call(ast.Attribute(_, "zeros" | "zeros_like" | "empty"))):
                    name = ast.unparse(target)
                    if name in read and name not in changed and targets[name] == 1:
                        found.append(places.get(node.lineno))
        return found[0] if len(found) == 1 else None

    def beside(self, place: Place | None, lines: range, *called: str) -> Place | None:
        """The last call of one of those names, so many lines from the place. Or else the place."""
        near = [
            site.place
            for site in self._log.sites
            if place and site.called in called and site.place.line - place.line in lines
        ]
        return max(near, default=place)

    def uncalled_update(self) -> Place | None:
        """A function that holds the script's only backward pass, or leads to it, and that no line names."""
        tree = self._log.tree
        functions = [each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)]
        named = _names(tree) | {each.attr for each in ast.walk(tree) if isinstance(each, ast.Attribute)}
        for function in functions:
            if (
                function.name not in named
                and not function.decorator_list
                and ".backward(" in ast.unparse(function)
            ):
                return Place(function.lineno, function.name, f"def {function.name}(…)")
        return None


def _repeats(items: list[ast.expr]) -> bool:
    texts = [
        ast.unparse(each) for each in items if isinstance(each, ast.Name | ast.Attribute | ast.Subscript)
    ]
    return len(set(texts)) < len(texts) and "_" not in texts


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
