"""What the laws say of a script. It passes from the script's process to the report."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

FAMILIES = {
    "q_learning": "Q-learning",
    "sarsa": "SARSA",
    "monte_carlo": "Monte Carlo control",
    "dqn": "DQN",
    "policy_gradient": "REINFORCE",
    "a2c": "actor-critic",
    "ppo": "PPO",
    "ddpg": "DDPG",
    "td3": "TD3",
    "sac": "SAC",
}
Result = Literal["ok", "differs", "untested", "FAILED"]


class Place(NamedTuple):
    line: int
    function: str  # Empty outside of any.
    code: str

    def __str__(self) -> str:
        return f"line {self.line}" + (f", in {self.function}" if self.function else "")


class Remark(Exception):
    """A law's verdict, where it is not plainly ok. `seen` says what was seen to happen at the place."""

    result: Result

    def __init__(self, text: str, place: Place | None = None, seen: str = "That is computed at") -> None:
        self.text, self.place, self.seen = text, place, seen


class Wrong(Remark):
    """No correct version does this."""

    result = "FAILED"


class Miscalculated(Wrong):
    """The fault is in the arithmetic at its place, and not in what was handed there."""


class Differs(Remark):
    """It is not the textbook's formula, and may well be right."""

    result = "differs"


class Untested(Remark):
    result = "untested"


class Finding(NamedTuple):
    law: str
    result: Result
    text: str = ""
    place: Place | None = None
    seen: str = ""
    decisive: bool = False  # Without this law, the check says too little.


@dataclass
class Verdict:
    family: str = ""
    env: str = ""
    watched: str = ""  # How much, in words.
    findings: list[Finding] = field(default_factory=list)
    ended_early: bool = False  # By itself, before enough was seen.
    error: Finding | None = None  # With which it stopped.

    @property
    def fault(self) -> Finding | None:
        return next((each for each in self.findings if each.result == "FAILED"), None)

    @property
    def is_conclusive(self) -> bool:
        decisive = [each.result != "untested" for each in self.findings if each.decisive]
        return bool(self.fault or (decisive and all(decisive)))
