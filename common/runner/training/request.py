"""What a run is asked to do. The flags become one `Request`, which is handed down from there."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from common._seeding import Stream
from common.config import RunConfig
from common.env import Env

from ..loading.algorithm import Algorithm
from ..loading.description import Description
from .agent import new_agent
from .kind import Kind, kind_of


@dataclass(frozen=True)
class Request:
    algorithm: Algorithm
    config: RunConfig
    environment: Description
    has_masks: bool | None = None  # Whether the environment gives action masks, where that is known.

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.algorithm)(self.algorithm, self.config)

    def with_settings(self, **settings: Any) -> "Request":
        environment = self.environment.changed_by(settings)
        return replace(self, config=replace(self.config, **settings), environment=environment)

    def agent(self, env: Env, stream: Stream = Stream.AGENT, rng: np.random.Generator | None = None) -> Any:
        """An untrained agent."""
        return new_agent(self.algorithm, self.config, env, stream, rng)
