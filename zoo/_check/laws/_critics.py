"""Laws of the actor-critics for continuous actions. The actor is first in MODEL, and the critics follow."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from common.world_model import WorldModel

from ..probe import STATE_SIZE, Step
from ..recording import Call, Recording
from . import Broken, Untestable, law
from ._networks import network, networks, next_states_of, output, states_of, steps_of, target_of, updates
from ._off_policy import REPLAY, expect_all_kinds_replayed, expect_updates_as_set
from ._shared import ROUNDING, expect_towards

CRITICS = REPLAY | {
    "steps": 240,
    "n_envs": 2,
    "train_every": 2,
    "gradient_steps": 1,
    "learning_starts": 80,
    "tau": 0.2,
}


def critics(run: Recording) -> list[str]:
    """A learned model of the environment is no critic."""
    names = [network(run, place) for place in range(1, max(2, len(networks(run))))]
    return [name for name in names if not isinstance(run.modules[name], WorldModel)]


def arguments(call: Call) -> tuple[Tensor, Tensor]:
    """The states and actions that a critic was given, whether joined or apart."""
    joined = torch.cat([each for each in call.inputs if isinstance(each, Tensor)], dim=1)
    return joined[:, :STATE_SIZE], joined[:, STATE_SIZE:]


def by_member(outputs: Any, rows: int) -> np.ndarray:
    """A critic's outputs, or their gradients, with a row for each member."""
    tensors = [outputs] if isinstance(outputs, Tensor) else outputs
    arrays = [np.zeros(rows) if each is None else each.squeeze(-1).numpy() for each in tensors]
    if any(array.shape[-1] != rows for array in arrays):
        raise Untestable("the critics' outputs do not have the batch as their last axis")
    return np.vstack(arrays)


def q_values(run: Recording, moment: Any, names: list[str], states: Any, actions: Any) -> np.ndarray:
    states, actions = torch.as_tensor(states), torch.as_tensor(actions)
    apart = sum(isinstance(each, Tensor) for each in updates(run, critics(run)[0])[0].inputs) == 2
    inputs = (states, actions) if apart else (torch.cat([states, actions], dim=1),)
    return np.vstack([by_member(output(run, moment, name, *inputs), len(states)) for name in names])


def critic_updates(run: Recording, name: str) -> list[Call]:
    """Its calls in its own loss. In the actor's loss, the gradient goes on into the action."""
    return [call for call in updates(run, name) if not call.input_gradients]


def next_actions(run: Recording, call: Call, steps: list[Step]) -> Tensor:
    """The actions that the target critics valued for this update."""
    target = target_of(run, call.network)
    same_round = [each for each in run.calls if each.network == target and each.clock == call.clock]
    if not same_round:
        raise Broken(f"The update does not use {target}.")
    for each in same_round:
        states, actions = arguments(each)
        if states.shape[0] == len(steps) and np.allclose(states, next_states_of(steps)):
            return actions
    raise Broken(f"{target} does not value the next states of the batch.")


def expect_critic_target(run: Recording, bonus: Callable[[Call, list[Step], Tensor], Any]) -> None:
    """`bonus` gives what is added to the lowest target critic's value. NaN leaves a row out."""
    targets = [target_of(run, name) for name in critics(run)]
    for name in critics(run):
        rows: list[tuple] = []
        for call in critic_updates(run, name):
            states, actions = arguments(call)
            steps = steps_of(run, call, states)
            if not np.allclose(actions, [step.action for step in steps], atol=ROUNDING):
                raise Broken(f"{name} learns the value of another action than the one that was played.")
            following = next_actions(run, call, steps)
            value = q_values(run, call.moment, targets, next_states_of(steps), following).min(0)
            value = value + bonus(call, steps, following)
            wanted = [
                step.reward + (0 if step.terminated else run.config.gamma * v)
                for step, v in zip(steps, value, strict=True)
            ]
            for q, gradient in zip(
                by_member(call.outputs, len(steps)), by_member(call.gradients, len(steps)), strict=True
            ):
                rows += [row for row in zip(steps, q, wanted, -gradient, strict=True) if np.isfinite(row[2])]
        if not rows:
            raise Broken(f"{name} gets no gradient from a loss of its own.")
        expect_towards("A critic's Q(s, a)", *zip(*rows, strict=True))


def actor_updates(run: Recording) -> list[tuple[Call, list[Call]]]:
    """Each update of the actor, with the calls of the critics that judged its action."""
    calls = updates(run, network(run, 0))
    judging = [call for name in critics(run) for call in updates(run, name) if call.input_gradients]
    ends = [call.index for call in calls[1:]] + [len(run.calls)]
    pairs = [
        (call, [each for each in judging if call.index < each.index < end])
        for call, end in zip(calls, ends, strict=True)
    ]
    if not all(judges for _, judges in pairs):
        raise Broken("The actor gets a gradient that does not come through a critic.")
    return pairs


def expect_actor_climbs(run: Recording) -> None:
    for call, judges in actor_updates(run):
        states = call.inputs[0]
        if not all(torch.equal(arguments(judge)[0], states) for judge in judges):
            raise Broken(
                "The critic judges the actor's action in another state than the one it was chosen for."
            )
        q = np.vstack([by_member(judge.outputs, len(states)) for judge in judges])
        pulls = -np.vstack([by_member(judge.gradients, len(states)) for judge in judges])
        if (pulls < 0).any() or not pulls.sum(0).all():
            raise Broken("The actor's loss falls when Q(s, a) falls, so it learns the worst action.")
        if len(q) > 1 and len(set(q.argmax(0))) > 1 and ((pulls > 0) == (q == q.max(0))).all():
            raise Broken("The actor follows the highest of the critics, which rewards their errors.")


@law("replay")
def replays(run: Recording) -> None:
    """Updates begin at `learning_starts`, come as often as the settings say, and use all kinds of steps."""
    calls = critic_updates(run, critics(run)[0])
    expect_updates_as_set(run, calls)
    expect_all_kinds_replayed(
        run, {step for call in calls for step in steps_of(run, call, arguments(call)[0])}
    )


def expect_warm_up(run: Recording) -> list[Step]:
    """Gives the steps after it."""
    first = run.config.learning_starts
    actions = np.array([step.action for step in run.steps[:first]])
    if actions.min() > -0.6 or actions.max() < 0.6:
        raise Broken(
            f"Before learning_starts, the actions only span {actions.min():.2f} to {actions.max():.2f}."
        )
    return run.steps[first + getattr(run.config, "n_envs", 1) :]


def expect_policy(run: Recording, mean_action: Callable[[Tensor], Tensor]) -> None:
    states = states_of(run.steps[:20])
    actions = mean_action(output(run, run.last, network(run, 0), states))
    q, agent = q_values(run, run.last, critics(run), states, actions), run.agent_at(run.last)
    for state, action in zip(states, actions.numpy(), strict=True):
        if not np.allclose(found := agent.act(state), action, atol=ROUNDING):
            raise Broken(f"The actor's action is {action.round(3)}, and act gives {np.round(found, 3)}.")
    found = np.array([agent.value(state) for state in states])
    if not any(np.allclose(found, each, atol=ROUNDING) for each in (q.min(0), q.mean(0), q[0])):
        row = abs(found - q.min(0)).argmax()
        raise Broken(f"The critics give {q[:, row].round(3)}, and value gives {found[row]:.3f}.")
