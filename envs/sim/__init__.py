"""Capture the flag against a simulator in another process: `zoo/Sim-v0`, and its parts."""

from .._errors import SimError
from .client import EnvClient, connect_loop
from .commands import EnvCmd
from .config import EnvConfig
from .manager import EnvManager
from .raw import Env

__all__ = ["Env", "EnvClient", "EnvCmd", "EnvConfig", "EnvManager", "SimError", "connect_loop"]
