"""The second agent of a run, which plays the evaluations so that they change nothing in training."""

from typing import Any

import numpy as np

from common._seeding import Stream, derive
from common.env import Env

from ..storage.snapshot import restore_attributes, snapshot_attributes
from .agent import set_model
from .request import Request


class Player:
    """Builds one agent, and puts it back into its first state for each use. Building may be slow."""

    def __init__(self, request: Request, env: Env) -> None:
        self._request, self._env = request, env
        self._agent: Any = None

    def holding(self, model: dict[str, Any], stream: Stream = Stream.FINAL) -> Any:
        """The agent, as if new, with this model and with that stream's random numbers."""
        if self._agent is None or self._unsupported:  # What cannot be stored cannot be put back.
            self._build()
        else:
            for name in vars(self._agent).keys() - self._names:
                delattr(self._agent, name)
            restore_attributes(self._agent, self._first_state)
        self._rng.bit_generator.state = self._rng_states[stream]
        set_model(self._agent, model, "The model")
        return self._agent

    def _build(self) -> None:
        self._rng = np.random.default_rng(derive(self._request.config.seed, Stream.FINAL))
        agent = self._agent = self._request.agent(self._env, Stream.FINAL, self._rng)
        self._names = set(vars(agent))
        self._first_state, self._unsupported = snapshot_attributes(agent, self._names - set(agent.MODEL))
        self._rng_states = {
            # As `zoo eval` finds it in the agent that it builds, so that it repeats the final evaluation.
            Stream.FINAL: self._rng.bit_generator.state,
            Stream.INTERIM: np.random.PCG64(derive(self._request.config.seed, Stream.INTERIM)).state,
        }
