"""Plain networks, and quick ways to act with them and to keep their target copies."""

import copy
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from .config import RunConfig
from .errors import UsageError

_Module = TypeVar("_Module", bound=nn.Module)
_GPU_WIDTH = 512  # With narrower layers, a GPU spends more time on launching work than it saves.
_NUMPY_WORK = 2**18  # Multiplications in one layer, up to which numpy beats torch's overhead.


def choose_device(config: RunConfig) -> torch.device:
    available = {"cpu": lambda: True, "cuda": torch.cuda.is_available, "mps": torch.backends.mps.is_available}
    if config.device == "auto":
        wide = max(getattr(config, "hidden", ()), default=0) >= _GPU_WIDTH
        return torch.device("cuda" if wide and torch.cuda.is_available() else "cpu")
    if not available[config.device]():
        raise UsageError(f"torch finds no {config.device} device on this computer. Use --device cpu.")
    return torch.device(config.device)


def to_tensor(array: Any, device: torch.device) -> Tensor:
    """Floats become float32; whole numbers and booleans stay what they are."""
    array = np.asarray(array)
    return torch.from_numpy(array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array).to(
        device
    )


class MLP(nn.Module):
    """Linear layers with `activation`, "relu" or "tanh", between them.

    With `output_gain`, the weights start orthogonal and the last layer's are scaled by it, as is usual for
    policy gradients: a small gain makes the first policy close to uniform.
    """

    def __init__(
        self,
        inputs: int,
        hidden: Sequence[int],
        outputs: int,
        activation: str = "relu",
        output_gain: float | None = None,
    ) -> None:
        super().__init__()
        if activation not in ("relu", "tanh"):
            raise UsageError(f"An MLP's activation is 'relu' or 'tanh', not {activation!r}.")
        sizes = [int(size) for size in (inputs, *hidden, outputs)]
        layers = [nn.Linear(*pair) for pair in pairwise(sizes)]
        if output_gain is not None:
            for layer in layers:
                nn.init.orthogonal_(layer.weight, output_gain if layer is layers[-1] else 2**0.5)
                nn.init.zeros_(layer.bias)
        self.layers = nn.ModuleList(layers)
        self._weights = [(layer.weight, layer.bias) for layer in layers]  # Looking them up each time is slow.
        self._relu = activation == "relu"
        self._largest = max(a * b for a, b in pairwise(sizes))
        self._views: list[tuple[np.ndarray, np.ndarray]] = []
        self._viewed = 0

    def forward(self, x: Tensor) -> Tensor:
        for weight, bias in self._weights[:-1]:
            x = nn.functional.linear(x, weight, bias)
            x = x.relu() if self._relu else x.tanh()
        return nn.functional.linear(x, *self._weights[-1])

    def _forward_numpy(self, x: np.ndarray) -> np.ndarray:
        address = self._weights[0][0].data_ptr()
        if address != self._viewed:  # The views share the weights' memory, and follow every update to it.
            self._views = [
                (weight.detach().numpy().T, bias.detach().numpy()) for weight, bias in self._weights
            ]
            self._viewed = address
        for weight, bias in self._views[:-1]:
            x = x.dot(weight)
            x += bias
            x = np.maximum(x, 0, out=x) if self._relu else np.tanh(x, out=x)
        return x.dot(self._views[-1][0]) + self._views[-1][1]

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_views": [], "_viewed": 0}


class Ensemble(nn.Module):
    """Several independent ReLU MLPs of one shape, computed together. Gives (members, batch, outputs)."""

    def __init__(self, members: int, inputs: int, hidden: Sequence[int], outputs: int) -> None:
        super().__init__()
        self._layers: list[tuple[Tensor, Tensor]] = []
        for n_in, n_out in pairwise(int(size) for size in (inputs, *hidden, outputs)):
            bound = n_in**-0.5  # As nn.Linear starts.
            weight = nn.Parameter(torch.empty(members, n_in, n_out).uniform_(-bound, bound))
            bias = nn.Parameter(torch.empty(members, 1, n_out).uniform_(-bound, bound))
            self._layers.append((weight, bias))
        self.weights = nn.ParameterList(weight for weight, _ in self._layers)
        self.biases = nn.ParameterList(bias for _, bias in self._layers)

    def forward(self, x: Tensor, members: int | None = None) -> Tensor:
        """With `members`, only that many of them, from the first."""
        layers = self._layers if members is None else [(w[:members], b[:members]) for w, b in self._layers]
        x = x.expand(len(layers[0][0]), -1, -1)
        for weight, bias in layers[:-1]:
            x = torch.baddbmm(bias, x, weight).relu_()
        return torch.baddbmm(layers[-1][1], x, layers[-1][0])


def predict(network: nn.Module, x: np.ndarray) -> np.ndarray:
    """`network(x)` without gradients, from numpy to numpy. Several times faster for a small MLP."""
    if type(network) is MLP and network._weights[0][0].is_cpu:
        rows = 1 if x.ndim == 1 else len(x)
        if x.dtype == np.float32 and rows * network._largest <= _NUMPY_WORK:
            return network._forward_numpy(x)
    with torch.no_grad():
        return network(to_tensor(x, next(network.parameters()).device)).cpu().numpy()


def target_copy(network: _Module) -> _Module:
    """A copy that no gradient reaches."""
    return copy.deepcopy(network).requires_grad_(False)


def update_target(target: nn.Module, network: nn.Module, tau: float = 1.0) -> None:
    """θ′ ← θ′ + τ·(θ − θ′). With τ = 1 the target becomes a copy."""
    with torch.no_grad():
        torch._foreach_lerp_(list(_parameters(target)), list(_parameters(network)), tau)


def _parameters(network: nn.Module) -> Iterator[Tensor]:
    """Like `network.parameters()`, without the cost of naming each one."""
    yield from (weights for weights in network._parameters.values() if weights is not None)
    for child in network._modules.values():
        if child is not None:
            yield from _parameters(child)
