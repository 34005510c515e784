"""Makes bugs in a standalone script by rule, and tells those that silently change what it learns."""

import ast
import hashlib
import random
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import gymnasium as gym
import numpy as np

from .mutants import Change, replacements, variables_of

# Students drop these too. Each is a method whose receiver then stands alone.
_DROPPED = ("detach", "squeeze", "unsqueeze", "flatten", "view", "reshape", "log", "exp")
_RATE = re.compile(r"(\b|_)lr(\b|_)|learning_rate", re.IGNORECASE)  # Another learning rate is no bug.
_TABLE_STEPS, _UPDATES, _MOST_STEPS = 6000, 8, 40_000


def bugs_in(source: bytes) -> Iterator[Change]:
    """In all statements but those marked as a `# choice`, which a right version may make otherwise."""
    lines, tree = source.decode().split("\n"), ast.parse(source)

    def within(block: list[ast.stmt], function: str, variables: set[str]) -> Iterator[Change]:
        for statement in block:
            first = (
                statement.body[0].lineno if hasattr(statement, "body") else (statement.end_lineno or 0) + 1
            )
            header = "\n".join(lines[statement.lineno - 1 : max(first - 1, statement.lineno)])
            if "# all choice" in header:
                continue
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                name = f"{function}.{statement.name}".lstrip(".")
                yield from within(statement.body, name, variables_of(statement))
                continue
            if "# choice" not in header:
                yield from _changes(statement, function, variables)
            for name in ("body", "orelse"):
                yield from within(getattr(statement, name, []), function, variables)

    top = ast.Module([each for each in tree.body if not isinstance(each, ast.FunctionDef | ast.ClassDef)], [])
    yield from within(tree.body, "", variables_of(top))


def _changes(statement: Any, function: str, variables: set[str]) -> Iterator[Change]:
    header = [getattr(statement, name) for name in ("test", "iter") if hasattr(statement, name)]
    parts = header if hasattr(statement, "body") else [statement]
    for item in getattr(statement, "items", ()):
        if "no_grad" in ast.unparse(item):
            yield Change("gradient", function, item.context_expr, "torch.enable_grad()")
    for node in (node for part in parts for node in ast.walk(part) if isinstance(node, ast.expr | ast.stmt)):
        if isinstance(node, ast.Name | ast.Attribute) and _RATE.search(ast.unparse(node)):
            continue
        yield from (Change(kind, function, node, new) for kind, new in replacements(node, variables))
        match node:
            case ast.Call(ast.Attribute(receiver, name)) if name in _DROPPED and ast.unparse(
                receiver
            ) not in ("torch", "np", "math"):
                yield Change("dropped call", function, node, f"({ast.unparse(receiver)})")
            case ast.Call(ast.Name("reversed"), [sequence]):
                yield Change("dropped call", function, node, f"({ast.unparse(sequence)})")


class _Enough(BaseException):
    pass


def fingerprint(source: bytes, steps: int | None) -> tuple[str, int]:
    """Of the actions and weights of a seeded start in the real task, and its length. It needs a new process.

    It uses nothing of the checker. Without `steps`, it goes on until the script has learned for a while.
    """
    import torch
    from torch.optim.optimizer import register_optimizer_step_post_hook

    digest, counts = hashlib.sha256(), {"steps": 0, "updates": 0, "since": 0}

    class Seeded(gym.Wrapper):
        def reset(self, *, seed: Any = None, options: Any = None) -> Any:
            return self.env.reset(seed=counts["steps"], options=options)

        def step(self, action: Any) -> Any:
            learned = counts["updates"] >= _UPDATES and counts["since"] > 600
            limit = steps or (_MOST_STEPS if b"torch" in source else _TABLE_STEPS)
            if counts["steps"] >= limit or (learned and not steps):
                raise _Enough
            counts["steps"] += 1
            counts["since"] += counts["updates"] > 0
            digest.update(
                np.round(
                    np.array(action.tolist() if hasattr(action, "tolist") else action, float), 3
                ).tobytes()
            )
            return self.env.step(action)

    def note(optimizer: Any, *_: Any) -> None:
        counts["updates"] += 1
        if counts["updates"] % 4 == 0:
            weights = sum(float(each.detach().abs().sum()) for each in optimizer.param_groups[0]["params"])
            digest.update(f"{weights:.4g}".encode())

    def made(*arguments: Any, **options: Any) -> gym.Env:
        env = Seeded(make(*arguments, **options))
        env.action_space.seed(0)
        return env

    make, generator = gym.make, np.random.default_rng
    gym.make = gym.envs.registration.make = made  # type: ignore[assignment]
    np.random.default_rng = lambda seed=0: generator(seed or 0)  # type: ignore[assignment, misc]
    register_optimizer_step_post_hook(note)
    random.seed(0), np.random.seed(0), torch.manual_seed(0), warnings.simplefilter("ignore")  # type: ignore[func-returns-value]
    sys.argv = ["script.py"]
    with suppress(_Enough):
        exec(
            compile(source, "script.py", "exec", dont_inherit=True),
            {"__name__": "__main__", "__file__": "script.py"},
        )
    return digest.hexdigest(), counts["steps"]
