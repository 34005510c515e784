"""Plain networks, and quick ways to act with them and to keep their target copies."""

import copy
from collections.abc import Sequence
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
    if config.device == "auto":
        wide = max(getattr(config, "hidden", ()), default=0) >= _GPU_WIDTH
        return torch.device("cuda" if wide and torch.cuda.is_available() else "cpu")
    if not getattr(torch, config.device).is_available():
        raise UsageError(f"torch finds no {config.device} device on this computer. Use --device cpu.")
    return torch.device(config.device)


def to_tensor(array: Any, device: torch.device) -> Tensor:
    """Floats become float32; whole numbers and booleans stay what they are."""
    tensor = torch.from_numpy(np.asarray(array))
    # Always a copy: torch aligns its own memory, and a product's last bits can depend on the alignment.
    return tensor.to(device, torch.float32 if tensor.is_floating_point() else None, copy=True)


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
        self._relu = activation == "relu"
        self._widest = max(a * b for a, b in pairwise(sizes))
        self._views: list[tuple[np.ndarray, np.ndarray]] = []
        self._viewed: list[int] = []

    def forward(self, x: Tensor) -> Tensor:
        *hidden_layers, last = self._each_layer()
        for layer in hidden_layers:
            x = _apply(layer, x).relu_() if self._relu else _apply(layer, x).tanh()
        return _apply(last, x)

    def _each_layer(self) -> Any:
        return self._modules["layers"]._modules.values()  # type: ignore[union-attr]

    def _numpy_layers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Views that share the weights' memory, and so follow every update. None off the CPU."""
        layers = self._each_layer()
        addresses = [w.data_ptr() for layer in layers for w in layer._parameters.values() if w is not None]
        if addresses != self._viewed:
            self._views, self._viewed = [], addresses
            if all(
                type(layer) is nn.Linear and layer.bias is not None and layer.bias.is_cpu for layer in layers
            ):
                self._views = [
                    (layer.weight.detach().numpy().T, layer.bias.detach().numpy()) for layer in layers
                ]
        return self._views

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_views": [], "_viewed": []}


def _apply(layer: Any, x: Tensor) -> Tensor:
    """`layer(x)`. For a small, plain layer, torch's look-ups on the way cost as much as the product."""
    if type(layer) is nn.Linear and not (
        layer._forward_hooks or layer._forward_pre_hooks or layer._backward_hooks
    ):
        return nn.functional.linear(x, layer._parameters["weight"], layer._parameters["bias"])  # type: ignore[arg-type]
    return layer(x)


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
        weight, bias = layers[-1]
        if weight.shape[2] == 1:  # A batched product with one column takes three times as long as this.
            return (x * weight.mT).sum(2, keepdim=True) + bias
        return torch.baddbmm(bias, x, weight)


def predict(network: nn.Module, x: np.ndarray) -> np.ndarray:
    """`network(x)` without gradients, from numpy to numpy. Several times faster for a small MLP."""
    if (
        type(network) is MLP
        and x.dtype == np.float32
        and (1 if x.ndim == 1 else len(x)) * network._widest <= _NUMPY_WORK
        and (layers := network._numpy_layers())
    ):
        for weight, bias in layers[:-1]:
            x = x.dot(weight)
            x += bias
            x = np.maximum(x, 0, out=x) if network._relu else np.tanh(x, out=x)
        return x.dot(layers[-1][0]) + layers[-1][1]
    with torch.no_grad():
        return network(to_tensor(x, next(network.parameters()).device)).cpu().numpy()


def target_copy(network: _Module) -> _Module:
    """A copy that no gradient reaches."""
    return copy.deepcopy(network).requires_grad_(False)


def update_target(target: nn.Module, network: nn.Module, tau: float = 1.0) -> None:
    """θ′ ← θ′ + τ·(θ − θ′). With τ = 1 the target becomes a copy."""
    with torch.no_grad():
        torch._foreach_lerp_(_parameters(target), _parameters(network), tau)


def _parameters(network: nn.Module) -> list[Tensor]:
    """Like `network.parameters()`, without the cost of naming each one."""
    modules: list[Any] = [network]
    for module in modules:  # The list grows as it is read.
        modules += module._modules.values()
    return [weights for module in modules for weights in module._parameters.values() if weights is not None]
