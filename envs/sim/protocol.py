"""What client and server agree on."""

import hashlib
import json
import math
from typing import Any

from .._errors import SimError

STEP_SECONDS = 5  # Simulated time between two of the agent's decisions.
RPC_PORT, CONTROL_PORT = 5455, 3641  # Inside a container.
TOKEN_VARIABLE = "ZOO_SIM_TOKEN"
RED, BLUE = 0, 1  # A unit's TMID.
RUNNER, GUARD, FLAG = 1, 2, 3  # Its LX.
HOLDING, MOVING, FOLLOWING, OUT = 0, 1, 2, 3  # Its ST.
UNIT_FIELDS = ("ID", "X", "Y", "Z", "SP", "HX", "LX", "ST", "WH", "TMID")

# Only text and numbers cross the wire, and neither side may reach into the other.
RPYC_CONFIG = {"allow_pickle": False, "allow_public_attrs": False, "import_custom_exceptions": False}

Observation = dict[str, Any]
Command = dict[str, Any]


def greeting(token: str) -> bytes:
    """What a client sends first to a server that has a token."""
    return hashlib.sha256(token.encode()).digest()


def read_observation(text: Any) -> Observation:
    """Checks the parts that the client relies on, so that invalid data is reported when it arrives."""
    try:
        observation = json.loads(text)
        sound = math.isfinite(observation["sim_time"]) and all(
            math.isfinite(unit["X"] + unit["Y"] + unit["SP"] + unit["HX"])
            and all(map(unit.__contains__, UNIT_FIELDS))
            for side in ("red", "blue")
            for group in ("units", "qb")
            for unit in observation[side][group]
        )
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError) as error:
        raise SimError(f"The simulator sent a broken observation ({error!r:.100}): {text!r:.60}") from None
    if not sound:
        raise SimError(f"The simulator sent an observation with a NaN or a missing field: {text!r:.60}")
    return observation
