"""From a batch of the environment's observations to the agent's states, in torch.

This is the twin of `common.env`'s encoders, which take one observation at a time in numpy.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.wrappers import NormalizeObservation
from torch import Tensor

from common.errors import UsageError
from common.runner import MASK_KEY, Run, channels_first, has_float_picture, has_image, has_mask_part, layers

Take = Callable[[dict[str, Tensor]], Tensor]  # Finds one part of the observations among the inputs.
Leaf = tuple[Any, Take]  # A Box or a Discrete, and where it is.


def arrays_of(space: spaces.Space, observation: Any, name: str = "observation") -> dict[str, np.ndarray]:
    """The graph's inputs. A Dict, or a Tuple of arrays, has one for each part, named as observation.key."""
    if _has_parts(space):
        parts = [arrays_of(part, observation[key], f"{name}.{key}") for key, part in _parts(space)]
        return {name: array for part in parts for name, array in part.items()}
    return {name: np.array(observation, space.dtype or np.int64)}


def _has_parts(space: spaces.Space) -> bool:
    """A Tuple of numbers, such as Blackjack's, is one row."""
    if isinstance(space, spaces.Tuple):
        return not all(isinstance(part, spaces.Discrete) for part in space)
    return isinstance(space, spaces.Dict)


def _parts(space: Any) -> Iterator[tuple[Any, Any]]:
    return iter(space.items() if isinstance(space, spaces.Dict) else enumerate(space))


def _leaves(space: Any, name: str) -> list[Leaf]:
    if _has_parts(space):
        return [leaf for key, part in _parts(space) for leaf in _leaves(part, f"{name}.{key}")]
    if isinstance(space, spaces.MultiBinary):
        space = spaces.Box(0, 1, space.shape, np.int8)
    if isinstance(space, spaces.MultiDiscrete):
        pairs = zip(space.nvec.flat, space.start.flat, strict=True)
        space = spaces.Tuple(spaces.Discrete(int(n), start=int(start)) for n, start in pairs)
    if isinstance(space, spaces.Tuple):
        return [(part, _column(name, index)) for index, part in enumerate(space)]
    return [(space, lambda inputs: inputs[name])]


def _column(name: str, index: int) -> Take:
    return lambda inputs: inputs[name].flatten(1)[:, index]


def constant(array: Any, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.tensor(np.asarray(array), dtype=dtype)


class Observations:
    def __init__(self, run: Run) -> None:
        env = run._env
        self._view, self._states = env.tracker.view, env.plain_space
        self.space: Any = env.raw.observation_space  # Of the graph's inputs.
        self.normalizer = _normalizer_of(run)
        self._moments = None
        if self.normalizer:
            self.space = self.normalizer.env.observation_space
            with env.tracker.statistics.frozen():
                moments = self.normalizer.obs_rms
                std = np.sqrt(moments.var + self.normalizer.epsilon)
                self._moments = constant(moments.mean, torch.float64), constant(std, torch.float64)
        self._encoded: Any = env.raw.observation_space
        self._n_actions = getattr(env.action_space, "n", 0)
        uses_masks = self._view.masks != "ignored" and bool(run._record.get("masks_used"))
        inside = uses_masks and has_mask_part(self._encoded)
        self.mask_name = f"observation.{MASK_KEY}" if inside else MASK_KEY if uses_masks else None

    def inputs_of(self, observation: Any, mask: Any) -> dict[str, np.ndarray]:
        arrays = arrays_of(self.space, observation)
        if self.mask_name == MASK_KEY:
            arrays[MASK_KEY] = np.ones(self._n_actions, np.int8) if mask is None else mask.astype(np.int8)
        return arrays

    def example(self) -> dict[str, np.ndarray]:
        """A batch of two."""
        arrays = self.inputs_of(self.space.sample(), None)
        return {name: np.stack([array, array]) for name, array in arrays.items()}

    def states(self, inputs: dict[str, Tensor]) -> Any:
        """State numbers, vectors, images, or a dict of the last two."""
        if self._moments:
            mean, std = self._moments
            inputs = inputs | {"observation": ((inputs["observation"].double() - mean) / std).float()}
        space = self._encoded
        if isinstance(self._states, spaces.Dict):
            if not isinstance(space, spaces.Dict):
                return {"view": self._array(_leaves(space, "observation"), inputs)}
            return {
                str(k): self._array(_leaves(part, f"observation.{k}"), inputs) for k, part in space.items()
            }
        if (
            self._view.spaces.observations in ("index", "bounded")
            and self.mask_name != MASK_KEY
            and self.mask_name
        ):
            space = spaces.Dict(
                [(key, part) for key, part in space.items() if key != MASK_KEY] or space.items()
            )
        leaves = _leaves(space, "observation")
        return (
            self._number(leaves, inputs)
            if isinstance(self._states, spaces.Discrete)
            else self._array(leaves, inputs)
        )

    def _number(self, leaves: list[Leaf], inputs: dict[str, Tensor]) -> Tensor:
        number: Any = 0
        for space, take in leaves:
            if isinstance(space, spaces.Discrete):
                number = number * int(space.n) + (take(inputs).long() - int(space.start))
                continue
            low, high = space.low.astype(float).ravel(), space.high.astype(float).ravel()
            if space.dtype.kind == "f":
                sizes = np.full(low.size, float(self._view.bins or 1))
                width = np.where(high > low, (high - low) / sizes, 1.0)
            else:
                sizes = np.minimum(high - low + 1, self._view.bins or np.inf)
                width = (high - low + 1) / sizes
            values = take(inputs).float().reshape(-1, low.size).double()
            digits = (values - constant(low, torch.float64)) / constant(width, torch.float64)
            digits = torch.minimum(digits.float().floor().clamp(min=0), constant(sizes - 1)).long()
            places = np.append(np.cumprod(sizes[:0:-1])[::-1], 1)
            number = number * int(sizes.prod()) + (digits * constant(places, torch.int64)).sum(1)
        return number

    def _array(self, leaves: list[Leaf], inputs: dict[str, Tensor]) -> Any:
        view = self._view
        floats = view.float_images and view.spaces.observations != "bounded"
        pictures, vectors = [], []
        for space, take in leaves:
            values = take(inputs)
            if isinstance(space, spaces.Discrete):
                vectors.append(
                    (values.long()[:, None] - int(space.start) == torch.arange(int(space.n))).float()
                )
                continue
            of_floats = floats and has_float_picture(space)
            values = values.float()
            if of_floats:
                low = float(space.low.flat[0])
                values = ((values - low) / ((float(space.high.flat[0]) - low) / 255)).round().clamp(0, 255)
            if view.images and view.spaces.observations != "bounded" and has_image(_as_given(space), floats):
                turned = values.permute(0, *(axis + 1 for axis in channels_first(space) or ()))
                pictures.append(turned.reshape(-1, math.prod(turned.shape[1:-2]), *turned.shape[-2:]))
            else:
                of_bytes = of_floats or (space.dtype == np.uint8 and (space.high == 255).all())
                vectors.append(values.reshape(-1, space.low.size) / (255 if of_bytes else 1))
        vector = torch.cat(vectors, 1) if vectors else None
        if not pictures:
            return vector
        if vector is None and len(pictures) == 1:
            return pictures[0]
        raise UsageError(
            "An observation with several images, or with numbers beside one, cannot be exported."
        )


def _as_given(space: spaces.Box) -> Any:
    return spaces.MultiBinary(space.shape) if space.dtype == np.int8 and space.high.max() == 1 else space


def _normalizer_of(run: Run) -> Any:
    """The wrapper whose running statistics belong to the model. The graph begins before it."""
    changing = [
        layer
        for layer in layers(run._env.raw)
        if hasattr(type(layer), "observation") or layer.observation_space is not layer.env.observation_space
    ]
    learning = [layer for layer in layers(run._env.raw) if "obs_rms" in vars(layer)]
    if learning and (learning != changing[:1] or type(learning[0]) is not NormalizeObservation):
        raise UsageError(
            "The statistics of a wrapper can be exported only if it is NormalizeObservation, "
            "and no later wrapper changes the observation."
        )
    return learning[0] if learning else None
