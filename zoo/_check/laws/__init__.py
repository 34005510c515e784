"""The laws of each family: what every correct version of an algorithm does, whatever its loss or optimizer.

bundled.py gives each algorithm one module here, whose `SCENARIOS` say which laws to test on which settings.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

from common.errors import UsageError
from common.runner import Algorithm, did_you_mean

from ..parents import check_of, family_of
from ..recording import Recording, Scenario

MASK_LAW = "illegal actions"  # A folder that breaks this one gets no run with an action mask.
_EXPLORING = {"epsilon_start", "exploration_noise"}


class Broken(Exception):
    """The message gives the numbers that break the law."""


class Unusual(Exception):
    """The message says how it leaves the textbook, in a way that a correct version may too."""


class OtherAim(Unusual):
    """It optimises something else, and so has other exact answers."""


class Untestable(Exception):
    """The message says why the law cannot be tested on this folder."""


@dataclass(frozen=True)
class Law:
    name: str
    test: Callable[[Recording], None]

    @property
    def statement(self) -> str:
        return " ".join((self.test.__doc__ or "").split())

    def apply(self, run: Recording) -> Broken | Unusual | Untestable | None:
        if self.name == "exploration" and (
            lacking := (_EXPLORING & run.scenario.settings.keys()) - vars(run.config).keys()
        ):
            return Untestable(f"it has no setting {min(lacking)}")
        try:
            self.test(run)
        except (Broken, Unusual, Untestable) as verdict:
            return verdict
        except Exception as error:  # A student may build an agent in ways that no law foresees.
            return Untestable(f"the agent is not built like its parent ({error!r:.100})")
        return None


def law(name: str) -> Callable[[Callable[[Recording], None]], Law]:
    """The function's docstring states the law. It holds unless the function raises one of the above."""
    return lambda test: Law(name, test)


def scenarios_of(parent: Algorithm) -> list[Scenario]:
    parent = family_of(parent) or parent
    family = check_of(parent).laws
    if not family:  # These runs serve only the comparison with the parent.
        kinds = [kind for kind in ("discrete", "continuous") if kind in parent.spaces.actions]
        settings = check_of(parent).settings | {parent.budget: 300}
        return [Scenario(f"{kind} actions", settings, continuous=kind == "continuous") for kind in kinds]
    known = [each.name for each in pkgutil.iter_modules(__path__) if not each.name.startswith("_")]
    if family not in known:
        raise UsageError(
            f"CHECK names the laws {family!r}, which do not exist. {did_you_mean(family, known)}"
        )
    return importlib.import_module(f"{__name__}.{family}").SCENARIOS
