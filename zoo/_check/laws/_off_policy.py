"""Laws of the algorithms that learn from a replay buffer, with target networks."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from common.masks import masked

from ..probe import Step, legal_in
from ..recording import Call, Moment, Recording
from . import Broken, Untestable, Unusual, law
from ._networks import BASE, network, output, steps_of, target_of, updates, weights
from ._shared import expect_towards

REPLAY = BASE | {"steps": 180, "batch_size": 32, "learning_starts": 40, "train_every": 4, "gradient_steps": 2}


def expect_target_follows(run: Recording, name: str) -> None:
    target, shares = target_of(run, name), []
    for before, after in pairwise(run.moments):
        old = weights(before, target)
        change = weights(after, target) - old
        if not change.any():
            continue
        # The network may have been updated before or after its target.
        gaps = np.array([weights(moment, name) - old for moment in (before, after)]).T
        mix = np.linalg.lstsq(gaps, change, rcond=None)[0]
        if np.linalg.norm(gaps @ mix - change) > 0.2 * np.linalg.norm(change) or not 0 < mix.sum() < 1.01:
            raise Broken(f"{target} changes, but does not move towards {name}.")
        shares.append(mix.sum())
    if not shares:
        raise Broken(f"{target} is never updated.")
    config, share = run.config, float(np.median(shares))
    if share > 0.99 and (every := getattr(config, "target_every", None)):
        if (
            not 0.4 < len(shares) * every / len(run.steps) < 1.5
            and len(shares) > 0.1 * len(run.steps) / every
        ):
            raise Broken(
                f"{target} is copied {len(shares)} times in {len(run.steps)} steps, not every {every}."
            )
    elif hasattr(config, "tau") and not 0.8 * config.tau < share < 1.2 * config.tau * getattr(
        config, "gradient_steps", 1
    ):
        raise Broken(
            f"{target} moves {share:.0%} of the way to {name} in one update, and tau is {config.tau}."
        )


def expect_updates_as_set(run: Recording, calls: Sequence[Call]) -> None:
    config = run.config
    if calls[0].clock < config.learning_starts - 1:
        raise Broken(
            f"The first update is at step {calls[0].clock}; learning_starts is {config.learning_starts}."
        )
    steps = len(run.steps) - config.learning_starts
    expected = steps / getattr(config, "n_envs", 1) / config.train_every * config.gradient_steps
    if not 0.7 < len(calls) / expected < 1.3:
        raise Unusual(f"It makes {len(calls)} updates, where its settings ask for about {expected:.0f}.")


def expect_all_kinds_replayed(run: Recording, learned: set[Step]) -> None:
    old = run.steps[: len(run.steps) // 2]
    kinds = {
        "terminated steps": [step for step in old if step.terminated],
        "first steps of an episode": [step for step in old if not step.previous],
        "later steps of an episode": [step for step in old if step.previous and not step.done],
    }
    for kind, steps in kinds.items():
        if len(steps) >= 4 and (count := len(learned.intersection(steps))) < 0.6 * len(steps):
            raise Broken(f"Only {count} of the first {len(steps)} {kind} ever reach an update.")


def n_step_parts(run: Recording, steps: Sequence[Step]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each step: the sum of its n rewards, the weight of the value after them, and the state there."""
    gamma, spans = run.config.gamma, [step.onwards()[: getattr(run.config, "n_step", 1)] for step in steps]
    rewards = [sum(gamma**k * step.reward for k, step in enumerate(span)) for span in spans]
    discounts = [gamma ** len(span) * (not span[-1].terminated) for span in spans]
    return np.array(rewards), np.array(discounts), np.array([span[-1].next_state for span in spans])


def expect_only_played(name: str, gradient: np.ndarray, actions: Sequence[int]) -> None:
    others = gradient.copy()
    others[np.arange(len(actions)), actions] = 0
    if others.any():
        raise Broken(f"The loss of {name} changes the value of an action that was not played in that state.")


def best_value(run: Recording, moment: Moment, name: str, inputs: np.ndarray) -> np.ndarray:
    """V(s′) as DQN and Double DQN have it, in a row each. A switch `double` selects one of them."""
    both = target_of(run, name), name
    valuing, choosing = (output(run, moment, each, run.inputs(inputs)).numpy() for each in both)
    if run.scenario.masks and name == network(run, 0):
        legal = np.array([legal_in(row) for row in inputs])
        valuing, choosing = masked(valuing, legal), masked(choosing, legal)
    plain, double = valuing.max(1), valuing[np.arange(len(inputs)), choosing.argmax(1)]
    switch = getattr(run.config, "double", None)
    return np.array([plain, double] if switch is None else [double if switch else plain])


def expect_q_learning(
    run: Recording,
    name: str,
    actions: Callable[[Call, list[Step]], Sequence[int]],
    targets: Callable[[Call, list[Step]], np.ndarray],
) -> None:
    """For a network with an output for each action. The functions give each row's action and target."""
    steps, estimates, moves, wanted = [], [], [], []
    calls = updates(run, name)
    batches = [steps_of(run, call, call.inputs[0]) for call in calls]
    for call, rows in zip(calls, batches, strict=True):
        (q,), (gradient,) = call.outputs, call.gradients
        if q.ndim != 2:
            raise Untestable(f"{name} does not give one number for each action")
        chosen = np.arange(len(rows)), np.array(actions(call, rows))
        expect_only_played(name, gradient.numpy(), chosen[1].tolist())
        steps += rows
        estimates.append(q.numpy()[chosen])
        moves.append(-gradient.numpy()[chosen])
        wanted.append(targets(call, rows))
    expect_towards(f"A value of {name}", steps, np.hstack(estimates), np.hstack(wanted), np.hstack(moves))


@law("replay")
def replays(run: Recording) -> None:
    """Updates begin at `learning_starts`, come as often as the settings say, and use all kinds of steps."""
    calls = updates(run, network(run, 0))
    expect_updates_as_set(run, calls)
    batches = [steps_of(run, call, call.inputs[0]) for call in calls]
    expect_all_kinds_replayed(run, {step for batch in batches for step in batch})
