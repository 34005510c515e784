"""Hierarchical DQN."""

import numpy as np

from ..probe import N_GOALS, STATE_SIZE, Step, reaches
from ..recording import Call, Recording, Scenario
from . import Broken, law
from ._networks import learning_rate, learns, network, output, states_of, steps_of, updates
from ._off_policy import REPLAY, best_value, expect_q_learning, expect_target_follows, replays
from ._shared import FALLING_EPSILON, ROUNDING, expect_epsilon_greedy, with_masks


def with_goals(states: np.ndarray, goals: list[int]) -> np.ndarray:
    return np.hstack([states, np.eye(N_GOALS, dtype=np.float32)[goals]])


def goals_pursued(run: Recording) -> dict[Step, int]:
    """The goal of each step that the controller learned from."""
    goals: dict[Step, int] = {}
    for call in updates(run, network(run, 0)):
        pursued = run.plain(call.inputs[0])[:, STATE_SIZE:].argmax(1).tolist()
        goals |= zip(steps_of(run, call, call.inputs[0]), pursued, strict=True)
    return goals


def pursuit(run: Recording, first: Step, goal: int) -> list[Step]:
    """The steps from the first until the goal is reached or given up, or the episode ends."""
    steps = first.onwards()[: run.config.goal_steps]
    return next((steps[:k] for k, step in enumerate(steps, 1) if reaches(step.next_state, goal)), steps)


def pursuits(run: Recording, goals: dict[Step, int]) -> list[list[Step]]:
    """Those whose goal is known, from the start of each episode."""
    found = []
    for first in (step for step in run.steps if not step.previous):
        step: Step | None = first
        while step is not None and step in goals:
            found.append(pursuit(run, step, goals[step]))
            step = found[-1][-1].following
    return found


@law("controller's target")
def controller_target(run: Recording) -> None:
    """The controller's reward is 1 at its goal, plus a share of the environment's. Its value moves towards
    that plus γ·V(s′; g), where V is 0 at the goal and after a terminated step."""
    name, goal_of, config = network(run, 0), goals_pursued(run), run.config

    def targets(call: Call, steps: list[Step]) -> np.ndarray:
        reached = np.array([reaches(step.next_state, goal_of[step]) for step in steps])
        rewards = reached + config.reward_share * np.array([step.reward for step in steps])
        inputs = with_goals(np.array([step.next_state for step in steps]), [goal_of[step] for step in steps])
        going_on = ~reached & ~np.array([step.terminated for step in steps])
        return rewards + config.controller_gamma * going_on * best_value(run, call.moment, name, inputs)

    expect_q_learning(run, name, lambda _, steps: [step.action for step in steps], targets)


@law("meta-controller's target")
def meta_target(run: Recording) -> None:
    """A goal holds until it is reached, `goal_steps` have passed or the episode ends. Its value moves towards
    the discounted rewards of those k steps, plus γᵏ·V(s′) unless the episode terminated."""
    name, goal_of, gamma = network(run, 1), goals_pursued(run), run.config.gamma
    for steps in pursuits(run, goal_of):
        if any(goal_of.get(step, goal_of[steps[0]]) != goal_of[steps[0]] for step in steps):
            raise Broken("The goal changed before it was reached or given up.")

    def goals(call: Call, steps: list[Step]) -> list[int]:
        learned = call.gradients[0].abs().argmax(1).tolist()
        return [goal_of.get(step, goal) for step, goal in zip(steps, learned, strict=True)]

    def targets(call: Call, steps: list[Step]) -> np.ndarray:
        spans = [pursuit(run, step, goal) for step, goal in zip(steps, goals(call, steps), strict=True)]
        rewards = [sum(gamma**k * step.reward for k, step in enumerate(span)) for span in spans]
        discounts = [gamma ** len(span) * (not span[-1].terminated) for span in spans]
        values = best_value(run, call.moment, name, np.array([span[-1].next_state for span in spans]))
        return np.array(rewards) + discounts * values

    expect_q_learning(run, name, goals, targets)


@law("target networks")
def target_networks(run: Recording) -> None:
    """Each target network changes only by moving towards its learning network, as the settings say."""
    for place in (0, 1):
        expect_target_follows(run, network(run, place))


@law("exploration")
def explores(run: Recording) -> None:
    """An action or a goal is random with its level's probability ε, and greedy otherwise."""
    controller, meta, goal_of = network(run, 0), network(run, 1), goals_pursued(run)
    steps = [step for step in run.steps if step in goal_of]
    inputs = with_goals(states_of(steps), [goal_of[step] for step in steps])
    values = [
        output(run, step.moment, controller, row[None])[0] for step, row in zip(steps, inputs, strict=True)
    ]
    expect_epsilon_greedy([step.action for step in steps], values)
    firsts = [steps[0] for steps in pursuits(run, goal_of)]
    values = [output(run, step.moment, meta, step.state[None])[0] for step in firsts]
    expect_epsilon_greedy([goal_of[step] for step in firsts], values)


@law("greedy policy")
def acts_greedily(run: Recording) -> None:
    """`act` takes the best action for its goal. It chooses the best goal at the start, and again when the
    goal is reached or given up. `value` is the best goal's value."""
    controller, meta = network(run, 0), network(run, 1)
    for first in [step for step in run.steps if not step.previous]:
        agent, goal, left = run.agent_at(run.first), 0, 0
        agent.reset()
        for step in first.onwards():
            values = output(run, run.first, meta, step.state[None])[0]
            if left == 0 or reaches(step.state, goal):
                goal, left = int(values.argmax()), run.config.goal_steps
            left -= 1
            if abs((value := agent.value(step.state)) - values.max()) > ROUNDING:
                raise Broken(f"The best goal's value is {values.max():.3f}, and value gives {value:.3f}.")
            best = int(output(run, run.first, controller, with_goals(step.state[None], [goal])).argmax())
            if (action := agent.act(step.state)) != best:
                raise Broken(f"The best action for goal {goal} is {best}, and act gives {action}.")


_META_EPSILON = {"meta_epsilon_start": 1.0, "meta_epsilon_end": 0.0, "meta_epsilon_fraction": 0.45}
_OWN = {"steps": 260, "target_every": 25, "controller_gamma": 0.6, "reward_share": 0.5, "goal_steps": 3}
SCENARIOS = [
    Scenario(
        "three goals",
        REPLAY | FALLING_EPSILON | _META_EPSILON | _OWN,
        (
            learns,
            controller_target,
            meta_target,
            target_networks,
            replays,
            explores,
            acts_greedily,
            learning_rate,
        ),
    )
]
SCENARIOS.append(
    Scenario("Double DQN", SCENARIOS[0].settings | {"double": True}, (controller_target, meta_target))
)
SCENARIOS.append(with_masks(SCENARIOS[0], controller_target))
