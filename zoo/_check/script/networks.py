"""Follows a script's networks, distributions, backward passes and optimizers, from within torch."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, cast

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import distributions, nn
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook
from torch.optim import optimizer as optimizers

from .findings import Place
from .world import Visit, World

_SHOWN_WEIGHTS, _SHIFTED_ROUNDS = 48, 12
_POLICIES = ("Categorical", "Bernoulli", "Normal", "MultivariateNormal", "Beta")


@dataclass(eq=False)
class Signal:
    """A tensor with a row for each state of a pass."""

    rows: np.ndarray
    gradients: dict[int, np.ndarray]  # By the time of each backward pass that reached it.
    layer: Any = None  # That gave it.

    def move(self, backward: "Backward") -> np.ndarray:
        """The way in which gradient descent takes it."""
        return -self.gradients[backward.time].reshape(self.rows.shape)


@dataclass(eq=False)
class Pass:
    """One call of a network: from a first layer that gets states, to the narrow layers after it."""

    world: World
    layers: list[Any]
    states: np.ndarray
    time: int
    place: Place | None
    action: Signal | None = None  # For a critic that takes one.
    actor: "Pass | None" = None  # Whose gradient that action carries.
    heads: list[Signal] = field(default_factory=list)
    result: Signal | None = None  # The last output with a number for each discrete action.
    log_prob: Signal | None = None
    judged: np.ndarray | None = None  # The actions of `log_prob`.
    sample: np.ndarray | None = None

    @cached_property
    def visits(self) -> list[Visit | None]:
        return [self.world.visit_of(row) for row in self.states]

    @property
    def network(self) -> Any:
        return self.layers[0]


@dataclass(eq=False)
class Backward:
    time: int
    since: int  # The time of the one before.
    place: Place | None
    reached: set[Any] = field(default_factory=set)  # Layers.
    trained: set[Any] = field(default_factory=set)  # Those whose optimizer then used this gradient.


@dataclass(eq=False)
class Update:
    optimizer: Any
    time: int
    place: Place | None
    has_gradient: bool
    stale: Backward | None  # One whose gradient it used for a second time.
    scalars: list[float]  # The gradient of each parameter that is a single number.


@dataclass
class Change:
    """Of a layer's first weights, by something else than an optimizer."""

    layer: Any
    old: np.ndarray
    weights: dict[Any, np.ndarray]  # Of all layers, afterwards.
    since: int
    time: int


class Networks:
    def __init__(
        self, world: World, place: Callable[[bool], Place | None], on_update: Callable[[], None]
    ) -> None:
        self.world, self.log, self._place, self._on_update = world, world.log, place, on_update
        self.watches_kl = False  # Such a script stops its epochs if the policy has moved far.
        self.has_played_on = False  # After a backward pass, so a whole round of updates was seen.
        self.passes: list[Pass] = []
        self.backwards: list[Backward] = []
        self.updates: list[Update] = []
        self.changes: list[Change] = []
        self.optimizers: dict[Any, Place | None] = {}
        self.policy_heads: set[Any] = set()
        self.layers: dict[Any, list[Backward]] = {}  # With the passes whose gradients each holds.
        self.stepped: dict[Any, int] = defaultdict(int)  # The time of each layer's last update.
        self._weights: dict[Any, np.ndarray] = {}
        self._looked = self._rounds = 0
        self._noise: dict[bytes, torch.Tensor] = {}
        self._shifts: dict[Any, torch.Tensor] = {}
        self._generator = torch.Generator().manual_seed(int(world.rng.integers(2**31)))

    def attach(self) -> None:
        register_module_forward_pre_hook(self._before)
        register_module_forward_hook(self._after)
        optimizers.register_optimizer_step_pre_hook(self._before_step)
        optimizers.register_optimizer_step_post_hook(self._after_step)
        _after_each(
            torch.optim.Optimizer,
            "__init__",
            lambda _, made, *__: self.optimizers.update({made: self._place(False)}),
        )
        for kind in (getattr(distributions, name) for name in _POLICIES):
            _after_each(kind, "log_prob", self._note_log_prob)
            for name in {"sample", "rsample"} & vars(kind).keys():
                _after_each(kind, name, self._note_sample)
        backward = torch.autograd.backward
        torch.autograd.backward = lambda *each, **named: self._backward(lambda: backward(*each, **named))
        torch.save = lambda *_, **__: None

    def was_logged(self, time: int) -> bool:
        return bool(self.log.values) and time <= self.log.values[-1].time + 2

    def has_learned(self, layer: Any) -> bool:
        """By an optimizer or, as in TRPO, by hand."""
        return bool(self.stepped[layer]) or any(each.layer is layer for each in self.changes)

    def on_step(self) -> None:
        self.has_played_on |= bool(self.backwards)
        if self.updates:
            self._look_at_weights()
        for layer, shift in self._shifts.items():
            layer.weight.data -= shift
            self._weights.pop(layer, None)
        self._shifts = {}

    @cached_property
    def sizes(self) -> tuple[int, int, int]:
        """Of a state, of a continuous action, and the number of discrete actions."""
        actions: Any = self.world.env.action_space
        size = int(np.prod(actions.shape)) if isinstance(actions, Box) else 0
        return self.world.probes[0].size, size, int(getattr(actions, "n", 0))

    def _is_head(self, layer: nn.Linear) -> bool:
        _, action, count = self.sizes
        return layer.out_features in (1, action, 2 * action, count)

    def _before(self, layer: nn.Module, inputs: tuple) -> None:
        if not isinstance(layer, nn.Linear) or not self.world.probes or not inputs:
            return
        if layer not in self.layers:
            # A new network is nearly flat, which would hide many faults. Copies get the same noise.
            self.layers[layer], content = [], layer.weight.detach().numpy().tobytes()
            layer.weight.data += self._noise.setdefault(content, self._noise_for(layer, inputs[0]))
        reused = self.world.steps and self.stepped[layer] > self.world.steps[-1].time
        is_policy = layer in self.policy_heads or layer.out_features == self.sizes[2]
        if reused and is_policy and layer not in self._shifts and self._may_shift(inputs[0]):
            # A policy that meets its rollout again is pushed far enough for PPO's clip to act.
            size = (0.45 if self.sizes[2] else 0.15) if self.watches_kl else 1
            self._shifts[layer], self._rounds = size * self._noise_for(layer, inputs[0]), self._rounds + 1
            layer.weight.data += self._shifts[layer]
            self._weights.pop(layer, None)

    def _may_shift(self, inputs: torch.Tensor) -> bool:
        is_batch = inputs.numel() // inputs.shape[-1] > len(self.world.moved)
        learns = torch.is_grad_enabled() and not any(each.action for each in self.passes[-20:])
        return is_batch and learns and self._rounds < _SHIFTED_ROUNDS

    def _noise_for(self, layer: nn.Linear, inputs: torch.Tensor) -> torch.Tensor:
        length = float(inputs.detach().float().norm(dim=-1).mean())
        size = 0.5 / max(length, 0.5) if self._is_head(layer) else 0.8 / layer.in_features**0.5
        noise = size * torch.randn(layer.weight.shape, generator=self._generator)
        if self._is_head(
            layer
        ):  # It adds nothing on average, so that neither of two critics is always the lower.
            usual = nn.functional.normalize(
                inputs.detach().float().reshape(-1, layer.in_features).mean(0), dim=0
            )
            noise = 1.5 * (noise - (noise @ usual)[:, None] * usual)
        return noise

    def _after(self, module: nn.Module, inputs: tuple, output: Any) -> None:
        if not self.world.probes or not inputs or not isinstance(output, torch.Tensor):
            return
        if isinstance(module, nn.Linear):
            self._note_input(module, inputs[0])
        current = self.passes[-1] if self.passes else None
        if current is None or not current.layers or output.numel() % len(current.states):
            return
        width, is_head = (
            output.numel() // len(current.states),
            isinstance(module, nn.Linear) and self._is_head(module),
        )
        if is_head and module is current.layers[-1]:
            current.heads.append(signal := self._signal(output, len(current.states), module))
            if output.grad_fn:
                cast(Any, output.grad_fn).metadata["zoo"] = current, module
            current.result = signal if width == self.sizes[2] else current.result
        elif current.result and current.layers[-1] is current.heads[-1].layer and width == self.sizes[2]:
            current.result = self._signal(output, len(current.states), current.result.layer)

    def _note_input(self, layer: nn.Linear, inputs: torch.Tensor) -> None:
        state, action, _ = self.sizes
        width, current = layer.in_features, self.passes[-1] if self.passes else None
        is_second = current is not None and len(current.layers) == 1 and not current.action
        rows = inputs.detach().numpy().reshape(-1, width) if width <= state + action else None
        if rows is not None and width in (state, state + action) and not (is_second and width == action):
            self._begin_pass(layer, inputs, rows)
        elif current and (self.log.on or len(current.states) <= len(self.world.moved)):
            if action and is_second and width in (action, current.network.out_features + action):
                self._note_action(current, inputs, slice(-action, None))
            current.layers.append(layer)

    def _begin_pass(self, layer: nn.Linear, inputs: torch.Tensor, rows: np.ndarray) -> None:
        state, world = self.sizes[0], self.world
        action_first = world.visit_of(rows[0, -state:]) and not world.visit_of(rows[0, :state])
        states = (rows[:, -state:] if action_first else rows[:, :state]).copy()
        if len(states) == len(world.moved):  # What it acts on, it may have normalised.
            for probe, row in zip(world.moved, states, strict=True):
                world.name(row, probe.visit)
        if not self.log.on and self.passes and len(self.passes[-1].states) > len(world.moved):
            self.passes.pop()  # After the first updates, only its acting is kept.
        self.passes.append(Pass(world, [layer], states, self.log.tick(), self._place(True)))
        if rows.shape[1] > state:
            self._note_action(self.passes[-1], inputs, slice(-state) if action_first else slice(state, None))

    def _note_action(self, critic: Pass, inputs: torch.Tensor, columns: slice) -> None:
        critic.action = Signal(
            inputs.detach().numpy().reshape(-1, inputs.shape[-1])[:, columns].astype(float), {}
        )
        critic.actor = next((each for each, _ in _sources(inputs) if each is not critic), None)

    def _signal(self, tensor: torch.Tensor, rows: int, layer: Any = None) -> Signal:
        return Signal(
            tensor.detach().numpy().astype(float).reshape(rows, -1), self.log.gradients_of(tensor), layer
        )

    def _policy_pass(self, tensor: torch.Tensor) -> Pass | None:
        """The one that a distribution was made from."""
        sources = _sources(tensor)
        self.policy_heads.update(layer for _, layer in sources)
        recent = (each for each in reversed(self.passes[-4:]) if not each.action)
        found = [each for each, _ in sources[:1]] or [
            each for each in recent if tensor.numel() in (len(each.states), len(each.states) * self.sizes[1])
        ]
        return found[0] if found and not tensor.numel() % len(found[0].states) else None

    def _note_log_prob(self, result: torch.Tensor, _: Any, value: torch.Tensor) -> None:
        if torch.is_grad_enabled() and not _sources(result):  # It is of no network's output.
            return
        if (policy := self._policy_pass(result)) and not value.numel() % len(policy.states):
            policy.log_prob = self._signal(result, len(policy.states))
            policy.judged = value.detach().numpy().astype(float).reshape(len(policy.states), -1)

    def _note_sample(self, result: torch.Tensor, *_: Any) -> None:
        if policy := self._policy_pass(result):
            policy.sample = result.detach().numpy().astype(float).reshape(len(policy.states), -1)

    def _backward(self, run: Callable[[], None]) -> None:
        since = self.backwards[-1].time if self.backwards else 0
        backward = Backward(self.log.tick(), since, self._place(False))
        self.log.backward, before = backward.time, {layer: _gradient(layer) for layer in self.layers}
        run()
        for layer, old in before.items():
            self.layers[layer] = self.layers[layer][-200:] if old else []
            if _gradient(layer) != old:
                backward.reached.add(layer)
                self.layers[layer].append(backward)
        self.backwards.append(backward)

    def _before_step(self, optimizer: Any, *_: Any) -> None:
        self._look_at_weights()
        own = [each for group in optimizer.param_groups for each in group["params"]]
        known, stale = set(map(id, own)), None
        for layer in (each for each in self.layers if id(each.weight) in known and _gradient(each)):
            for backward in self.layers[layer]:
                stale = backward if layer in backward.trained else stale
                backward.trained.add(layer)
            self.stepped[layer] = self.log.time
        has_gradient = any(each.grad is not None and bool(each.grad.any()) for each in own)
        scalars = [
            float(each.grad) for each in own if len(own) == each.numel() == 1 and each.grad is not None
        ]
        self.updates.append(
            Update(optimizer, self.log.tick(), self._place(False), has_gradient, stale, scalars)
        )

    def _after_step(self, *_: Any) -> None:
        self._weights = self._now()
        self.log.renew()
        self._on_update()

    def _now(self) -> dict[Any, np.ndarray]:
        return {
            layer: layer.weight.detach().numpy().flat[:_SHOWN_WEIGHTS].astype(float) for layer in self.layers
        }

    def _look_at_weights(self) -> None:
        now = self._now()
        for layer, old in self._weights.items():
            if old.tobytes() != now[layer].tobytes():
                self.changes.append(Change(layer, old, now, self._looked, self.log.time))
        self._weights, self._looked = now, self.log.time


def _gradient(layer: nn.Linear) -> float:
    """A fingerprint, which is 0 if there is none."""
    return (
        0.0
        if layer.weight.grad is None
        else float(np.nan_to_num(np.abs(layer.weight.grad.numpy()).sum(), nan=1))
    )


def _sources(tensor: torch.Tensor) -> list[tuple[Pass, Any]]:
    """The passes and heads to which its gradient would flow first."""
    seen: set[Any] = set()
    found, waiting = [], [cast(Any, tensor.grad_fn)]
    while waiting and len(seen) < 200:
        if (node := waiting.pop()) is None or node in seen:
            continue
        seen.add(node)
        if "zoo" in node.metadata:
            found.append(node.metadata["zoo"])
        else:
            waiting += [each for each, _ in node.next_functions]
    return found


def _after_each(kind: type, name: str, listener: Callable[..., Any]) -> None:
    method = getattr(kind, name)

    @wraps(method)
    def heard(*arguments: Any, **named: Any) -> Any:
        result = method(*arguments, **named)
        listener(result, *arguments, *named.values())
        return result

    setattr(kind, name, heard)
