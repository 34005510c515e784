"""The text that names a wrapper: `Name`, `module:Name` or `file.py:Name`, with literal arguments."""

import ast
import re
import sys
from dataclasses import dataclass
from typing import Any, NewType

from ..errors import UsageError

WrapperText = NewType("WrapperText", str)  # A setting of this type is checked, and stored in one spelling.

_FORM = re.compile(r"(?:(.+?):)??([^\W\d]\w*)\s*(\(.*\))?", re.DOTALL)
_GYMNASIUM, _OURS = "gymnasium.wrappers", "envs.adapters"


@dataclass(frozen=True)
class WrapperSpec:
    place: str  # A module or a file. Empty for one of Gymnasium's wrappers, or of ours.
    name: str
    call: str  # The arguments in their brackets, or empty.

    @classmethod
    def read(cls, value: Any) -> "WrapperSpec":
        text = value.strip() if isinstance(value, str) else _name_of(value)
        if not (match := _FORM.fullmatch(text)):
            raise UsageError(
                f"--wrapper takes Name, module:Name or file.py:Name, not {text!r:.100}. Put a wrapper with "
                'arguments in quotes: "FrameStackObservation(stack_size=4)".'
            )
        place, name, call = match.groups("")
        try:
            call = ast.unparse(_parse(call))[1:].removeprefix("()")
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            raise UsageError(
                f"--wrapper {text:.100}: the arguments must be literal values, as in (size=4, mode='zero'). "
                "For any other, write a wrapper class of your own and name it as file.py:Name."
            ) from None
        return cls("" if place in (_GYMNASIUM, _OURS) else place, name, call)

    def __str__(self) -> str:
        return f"{self.place}:" * bool(self.place) + self.name + self.call

    def arguments(self) -> tuple[list[Any], dict[str, Any]]:
        call = _parse(self.call)
        keywords = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
        return [ast.literal_eval(each) for each in call.args], keywords

    @property
    def needs_trust(self) -> bool:
        """Whether a run folder may not choose it. RecordVideo writes wherever its arguments say."""
        return bool(self.place) or self.name == "RecordVideo"


def _parse(arguments: str) -> ast.Call:
    call = ast.parse(f"f{arguments or '()'}", mode="eval").body
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        raise ValueError
    if len({each.arg for each in call.keywords} - {None}) < len(call.keywords):  # Repeated, or `**`.
        raise ValueError
    for node in (*call.args, *(each.value for each in call.keywords)):
        ast.literal_eval(node)
    call.keywords.sort(key=lambda each: str(each.arg))
    return call


def _name_of(wrapper: Any) -> str:
    module, name = getattr(wrapper, "__module__", ""), getattr(wrapper, "__name__", "")
    if not callable(wrapper) or getattr(sys.modules.get(module), name, None) is not wrapper:
        raise UsageError(
            f"A wrapper is stored with the run by its name, and {wrapper!r:.80} has none. Give text such as "
            '"TimeLimit(max_episode_steps=50)" or a top-level class, or wrap the environment in a factory.'
        )
    return name if module.startswith(f"{_GYMNASIUM}.") and ".vector" not in module else f"{module}:{name}"
