"""HER. The network's input is the observation, with `whole_state` the achieved goal, and then the goal."""

from collections.abc import Iterator

import numpy as np

from ..probe import Step
from ..recording import Call, Recording, Scenario
from ..special_probes import GOAL_SIZE, outcome_for, wanted_goal
from . import Broken, law
from ._networks import find, learning_rate, learns, network, next_states_of, output, steps_of, updates
from ._off_policy import REPLAY, best_value, expect_q_learning, replays
from ._shared import FALLING_EPSILON, expect_epsilon_greedy, expect_greedy, with_masks
from .dqn import target_network


def own_goal(step: Step) -> np.ndarray:
    return wanted_goal(step.so_far()[0].state)


def inputs_for(run: Recording, states: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """For one state and goal, or for a batch of them."""
    achieved = [states[..., :GOAL_SIZE]] if getattr(run.config, "whole_state", False) else []
    return np.hstack([states, *achieved, goals])


def replayed(run: Recording) -> Iterator[tuple[Step, np.ndarray]]:
    for call in updates(run, network(run, 0)):
        rows = call.inputs[0].numpy()
        yield from zip(steps_of(run, call, rows), rows[:, -GOAL_SIZE:], strict=True)


@law("target")
def target(run: Recording) -> None:
    """Q(s, g, a) moves towards r + γ·max Q′(s′, g, ·), with the same goal g on both sides. The reward and the
    termination are those that the environment computes for g and the goal that s′ achieved."""
    name = network(run, 0)

    def targets(call: Call, steps: list[Step]) -> np.ndarray:
        goals = call.inputs[0][:, -GOAL_SIZE:].numpy()
        rewards, ended = np.transpose([outcome_for(*pair) for pair in zip(steps, goals, strict=True)])
        following = best_value(run, call.moment, name, inputs_for(run, next_states_of(steps), goals))
        return rewards + run.config.gamma * (1 - ended) * following

    expect_q_learning(run, name, lambda _, steps: [step.action for step in steps], targets)


@law("hindsight")
def hindsight(run: Recording) -> None:
    """Each step is replayed with its own goal. With hindsight it is also replayed with goals that its episode
    achieved: k from that step onwards ("future"), or the last one ("final")."""
    config, places, own = run.config, [], 0
    for step, goal in replayed(run):
        if np.allclose(goal, own_goal(step)):
            own += 1
            continue
        later = step.onwards()
        (place,) = find(goal[None], next_states_of(later)[:, :GOAL_SIZE])
        if place < 0:
            raise Broken(
                "A step is replayed with a goal that its episode did not achieve from there onwards."
            )
        if len(later) > 1:
            places.append(place / (len(later) - 1))
    total = sum(1 for _ in replayed(run))
    extra = (1 if config.strategy == "final" else config.future_goals) * config.hindsight
    if abs(own / total - 1 / (1 + extra)) > 0.06:
        raise Broken(
            f"{own / total:.0%} of the replayed steps have their own goal, not {1 / (1 + extra):.0%}."
        )
    if places and abs(np.mean(places) - (expected := 1.0 if config.strategy == "final" else 0.5)) > 0.15:
        raise Broken(
            f"On average a new goal is {np.mean(places):.0%} of the way from the step to its episode's "
            f"end. The strategy {config.strategy} gives {expected:.0%}."
        )


@law("exploration")
def explores(run: Recording) -> None:
    """An action is random with probability ε, and otherwise greedy for the episode's own goal."""
    name = network(run, 0)
    values = [
        output(run, step.moment, name, inputs_for(run, step.state, own_goal(step))) for step in run.steps
    ]
    expect_epsilon_greedy([step.action for step in run.steps], values)


@law("greedy policy")
def acts_greedily(run: Recording) -> None:
    """`act` gives the action with the highest value for the desired goal, and `value` gives that value."""
    states = [run.state(step.state) for step in run.steps[:20]]
    inputs = np.array([inputs_for(run, state["observation"], state["desired_goal"]) for state in states])
    expect_greedy(run.agent_at(run.last), states, output(run, run.last, network(run, 0), inputs))


_BASE = REPLAY | FALLING_EPSILON | {"target_every": 25, "hindsight": True, "future_goals": 2}
_BASE |= {"whole_state": True}
SCENARIOS = [
    Scenario(
        "future goals",
        _BASE | {"strategy": "future"},
        (learns, target, hindsight, target_network, replays, explores, acts_greedily, learning_rate),
    ),
    Scenario(
        "the final goal",
        _BASE | {"strategy": "final", "steps": 100, "whole_state": False},
        (target, hindsight),
    ),
    Scenario("no hindsight", _BASE | {"hindsight": False, "steps": 60}, (hindsight,)),
]
SCENARIOS.append(with_masks(SCENARIOS[1], target))
