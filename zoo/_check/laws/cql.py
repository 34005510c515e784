"""CQL. MODEL names the actor, and then the critics."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from ..probe import ACTION_SIZE, Step
from ..recording import Call, Recording, Scenario
from . import Broken, Untestable, law
from ._critics import arguments, critic_updates, expect_actor_climbs, q_values
from ._gradients import expect_proportional
from ._networks import find, learning_rate, learns, network, next_states_of, output, target_of
from ._offline import OFFLINE, expect_played, played, target_networks
from ._shared import expect_towards
from .sac import drawn, expect_soft_actor, is_standard, noise_of, policy


def td_errors(run: Recording, call: Call, steps: list[Step]) -> Tensor:
    """y − Qᵢ(s, a), with the next actions that the target critics were given."""
    target, next_states = target_of(run, call.network), next_states_of(steps)
    asked = [arguments(each) for each in run.calls if each.network == target and each.tick == call.tick]
    actions = next((actions for states, actions in asked if states.equal(torch.tensor(next_states))), None)
    if actions is None:
        raise Broken(f"{target} does not value the next states of the batch.")
    noise = noise_of(output(run, call.moment, network(run, 0), next_states), actions)
    if noise.abs().median() > 1.5:
        raise Broken("The next actions are not drawn from the policy in the next states.")
    values = q_values(run, call.moment, [target], next_states, actions).min(0).tolist()
    wanted = [
        s.reward + run.config.gamma * v * (not s.terminated) for s, v in zip(steps, values, strict=True)
    ]
    return torch.tensor(wanted) - call.outputs[0][..., 0]


def penalised(run: Recording) -> Iterator[tuple[Call, Call]]:
    """For each update, the critics' call on the data's actions, and that on the sampled ones."""
    calls = critic_updates(run, network(run, 1))
    for tick in sorted({call.tick for call in calls}):
        own = sorted(
            (call for call in calls if call.tick == tick), key=lambda call: played(run, call) is None
        )
        if len(own) == 1:
            raise Broken("The critics' loss holds no other actions than those of the data.")
        if len(own) > 2:
            raise Untestable("the critics value the sampled actions in several calls")
        yield own[0], own[1]


@law("target")
def target(run: Recording) -> None:
    """Without the penalty, each critic moves towards r + γ·min Q′ᵢ(s′, a′), or towards r if the episode
    terminated. a′ is drawn from the policy."""
    rows: list[tuple] = []
    for call in critic_updates(run, network(run, 1)):
        steps, q = expect_played(run, call), call.outputs[0][..., 0]
        for columns in zip(q, q + td_errors(run, call, steps), -call.gradients[0][..., 0], strict=True):
            rows += zip(steps, *(column.tolist() for column in columns), strict=True)
    expect_towards("A critic's Q(s, a)", *zip(*rows, strict=True))


@law("conservative penalty")
def penalty(run: Recording) -> None:
    """Beside the TD error, the data's action is pushed up by `conservative_weight`. The sampled actions are
    pushed down by as much in all, in the shares softmax(Q − log p). Half are uniform, half the policy's."""
    weight, uniform, noises = run.config.conservative_weight, [], []
    for own, sampled in penalised(run):
        steps, (states, actions) = expect_played(run, own), arguments(sampled)
        batch = arguments(own)[0]
        if len(states) % len(batch) or (find(states, batch.numpy()) < 0).any():
            raise Broken("The sampled actions are valued in other states than those of the batch.")
        if not states.equal(batch.repeat(len(states) // len(batch), 1)):
            raise Untestable("the sampled actions are laid out in another order than the parent's")
        half = len(states) // 2
        outputs = output(run, own.moment, network(run, 0), states[half:])
        uniform.append(actions[:half])
        noises.append(noise_of(outputs, actions[half:]))
        log_density = torch.cat(
            [torch.full((half,), -ACTION_SIZE * math.log(2)), drawn(outputs, noises[-1])[1]]
        )
        shares = (sampled.outputs[0][..., 0] - log_density).unflatten(1, (-1, len(batch))).softmax(1)
        # Nearer to a bound, an action does not show its density precisely.
        clear = (actions[half:].abs().amax(1) < 0.999).view(-1, len(batch)).all(0)
        expected = torch.cat([(-td_errors(run, own, steps) - weight)[:, None], weight * shares], dim=1)
        found = torch.cat(
            [each.gradients[0].view(len(shares), -1, len(batch)) for each in (own, sampled)], dim=1
        )
        expect_proportional("the critics' values", found[..., clear], expected[..., clear])
    spread = torch.cat(uniform)
    if abs(spread.mean()) > 0.1 or abs(spread.std() - 3**-0.5) > 0.05 or not is_standard(torch.cat(noises)):
        raise Broken("The sampled actions are not half uniform, and half drawn from the policy.")


@law("actor")
def actor(run: Recording) -> None:
    """The actor's update raises min Qᵢ(s, a) − α·log π(a|s), and its gradient flows through the action."""
    expect_actor_climbs(run)
    expect_soft_actor(run, lambda _: run.config.temperature)


_BASE = OFFLINE | {"lr": 0.003, "temperature": 0.4, "sampled_actions": 2}
SCENARIOS = [
    Scenario("no penalty", _BASE | {"conservative_weight": 0.0}, (learns, target, actor), continuous=True),
    Scenario(
        "a penalty",
        _BASE | {"conservative_weight": 0.7},
        (penalty, actor, target_networks, policy, learning_rate),
        continuous=True,
    ),
]
