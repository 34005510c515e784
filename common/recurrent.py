"""The actor-critic network of `a2c` and `savn`: it may have a memory, and can run with borrowed weights."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from .masks import LEGAL, Mask, masked, split_mask
from .networks import to_tensor
from .vision import Features

Params = Mapping[str, Tensor]  # By the names of `named_parameters`. Those left out are the model's own.


class Memory(NamedTuple):
    """What one step hands to the next, with a row for each episode."""

    hidden: np.ndarray  # The LSTM's state.
    prob: np.ndarray  # The probabilities of the actions.


class Output(NamedTuple):
    """Each starts with the axes of the input: (batch) for a step, (step, batch) for a sequence."""

    policy: Tensor  # The actions' logits.
    value: Tensor
    hidden: Tensor  # The LSTM's state after the step: h, then c, along the last axis. Empty without an LSTM.
    prob: Tensor  # Of every action.
    log_prob: Tensor
    entropy: Tensor


class ActorCritic(nn.Module):
    """The observation's parts → layers → an LSTM, if wanted → the policy and the value.

    Images go through convolutions first.
    The LSTM is as wide as the last layer, and also sees the action probabilities of the step before.
    """

    def __init__(self, space: spaces.Dict, hidden: Sequence[int], n_actions: int, lstm: bool) -> None:
        super().__init__()
        self._parts = sorted(space.keys() - {LEGAL})
        features = [Features(space[part]) for part in self._parts]  # type: ignore[arg-type]
        self.part_features = nn.ModuleList(features)
        sizes = [sum(each.size for each in features), *hidden]
        width = sizes[-1]
        self.n_actions, self.hidden_size = n_actions, 2 * width if lstm else 0
        self.body = nn.ModuleList(_layer(*pair, gain=2**0.5) for pair in pairwise(sizes))
        if lstm:  # The gates are in torch's order: input, forget, candidate, output.
            self.lstm = nn.ModuleDict(
                {"input": _layer(width + n_actions, 4 * width, 2.0), "state": _layer(width, 4 * width, 1.0)}
            )
        self.policy, self.value = _layer(width, n_actions, gain=0.01), _layer(width, 1, gain=1.0)

    def no_memory(self, batch: int) -> Memory:
        """At the start of an episode."""
        return Memory(*(np.zeros((batch, size), np.float32) for size in (self.hidden_size, self.n_actions)))

    def forward(
        self,
        observation: Mapping[str, Tensor],
        hidden: Tensor,
        previous_prob: Tensor,
        params: Params | None = None,
        starts: Tensor | None = None,
        mask: Tensor | None = None,
    ) -> Output:
        """All but `hidden`, the state before the first step, have the axes (step, batch, …)."""
        weights: dict[str, Tensor] = dict(self.named_parameters())
        if params:
            if unknown := params.keys() - weights.keys():
                raise KeyError(f"The model has no weights {min(unknown)!r}. It has: {', '.join(weights)}.")
            if any(name.startswith("part_features") for name in params):
                raise KeyError("The convolutions cannot run with borrowed weights.")
            weights.update(params)

        def linear(name: str, x: Tensor) -> Tensor:
            weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
            if weight.ndim == 2:
                return nn.functional.linear(x, weight) + bias
            # Each of the batch has its own weights.
            return torch.einsum("...bi,boi->...bo", x, weight) + bias

        x = torch.cat(
            [each(observation[part]) for each, part in zip(self.part_features, self._parts, strict=True)],
            dim=-1,
        )
        for index in range(len(self.body)):
            x = linear(f"body.{index}", x).relu()
        if self.hidden_size:
            h, c = hidden.chunk(2, dim=-1)
            hs, cs = [], []
            for t, gates in enumerate(linear("lstm.input", torch.cat([x, previous_prob], dim=-1))):
                if starts is not None:
                    h, c = (part.masked_fill(starts[t, :, None], 0) for part in (h, c))
                write, keep, candidate, read = (gates + linear("lstm.state", h)).chunk(4, dim=-1)
                c = keep.sigmoid() * c + write.sigmoid() * candidate.tanh()
                h = read.sigmoid() * c.tanh()
                hs.append(h)
                cs.append(c)
            x = torch.stack(hs)
            hidden = torch.cat([x, torch.stack(cs)], dim=-1)
        else:
            hidden = x[..., :0]

        policy = masked(linear("policy", x), split_mask(None, observation)[1] if mask is None else mask)
        log_prob = policy.log_softmax(-1)
        prob = log_prob.exp()
        return Output(policy, linear("value", x)[..., 0], hidden, prob, log_prob, -(prob * log_prob).sum(-1))


def _layer(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def model_forward(
    model: ActorCritic,
    observation: Mapping[str, np.ndarray | Tensor],
    hidden: np.ndarray | Tensor,
    previous_prob: np.ndarray | Tensor,
    params: Params | None = None,
    batch_opt: bool = False,
    starts: np.ndarray | Tensor | None = None,
    mask: Tensor | Mask = None,
) -> Output:
    """Runs the model on one step of a batch or, with `batch_opt`, on a stored sequence of steps.

    `params` stand in for the model's own weights. One with a further first axis gives each of the batch its
    own. Where `starts` is true, an episode begins and the LSTM's state is cleared. An action that `mask`
    forbids gets the probability 0. No argument is changed.
    """
    own = model.policy.weight

    def tensor(array: np.ndarray | Tensor) -> Tensor:
        result = array if isinstance(array, Tensor) else to_tensor(array, own.device)
        return result if result.dtype in (torch.bool, torch.uint8, own.dtype) else result.to(own.dtype)

    def sequence(array: np.ndarray | Tensor) -> Tensor:
        return tensor(array if batch_opt else array[None])

    parts = {name: sequence(part) for name, part in observation.items()}
    starts = None if starts is None else sequence(starts)
    legal = {} if mask is None else {"mask": sequence(mask)}  # A subclass's `forward` may take no mask.
    output = model(parts, tensor(hidden), sequence(previous_prob), params, starts, **legal)
    return output if batch_opt else Output(*(each[0] for each in output))


def predict_step(
    model: ActorCritic,
    observation: Mapping[str, np.ndarray],
    memory: Memory,
    params: Params | None = None,
    mask: Mask = None,
) -> tuple[np.ndarray, Memory]:
    """One step without gradients, from numpy to numpy. Gives the values, and the memory after the step."""
    with torch.inference_mode():
        output = model_forward(model, observation, memory.hidden, memory.prob, params, mask=mask)
    return output.value.cpu().numpy(), Memory(output.hidden.cpu().numpy(), output.prob.cpu().numpy())
