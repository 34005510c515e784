"""Sutton and Barto, chapters 3 and 4. These figures are exact, so the effort changes nothing."""

from typing import Any

import numpy as np
import seaborn as sns

from algos.policy_iteration.agent import bellman_backup, evaluate_policy, improve_policy
from algos.value_iteration.agent import bellman_backup as optimal_backup
from common.runner import new_figure
from envs.car_rental import MOST_MOVED, SIDE

from .result import Result, exact_values, model_of, panels, trained

_TOLERANCE = 1e-9


def _draw_cells(axes: Any, values: np.ndarray, texts: list[str], title: str) -> None:
    cells = np.reshape(texts, (5, 5))
    sns.heatmap(values.reshape(5, 5), annot=cells, fmt="", cmap="Blues", cbar=False, square=True, ax=axes)
    axes.set(title=title, xticks=[], yticks=[])


def _first_row(values: np.ndarray, theirs: list[str]) -> list[tuple[str, float, str]]:
    return [(f"first row, column {column + 1}", values[column], each) for column, each in enumerate(theirs)]


def gridworld(effort: float) -> Result:
    values = exact_values(model_of("zoo/Gridworld-v0"), [0.25] * 4, 0.9)
    figure, (axes,) = panels(1)
    _draw_cells(axes, values, [f"{value:.1f}" for value in values], "the value of each cell")
    rows = _first_row(values, ["3.3", "8.8", "4.4", "5.3", "1.5"])
    return Result(figure, rows, "Iterative policy evaluation, with γ = 0.9.", digits=5)


def optimal_gridworld(effort: float) -> Result:
    q = trained("value_iteration", env="zoo/Gridworld-v0", gamma=0.9, episodes=1)[0].q
    values = q.max(1)
    figure, (left, right) = panels(2)
    _draw_cells(left, values, [f"{value:.1f}" for value in values], "the optimal values")
    arrows = ["".join(np.array([*"↑→↓←"])[row > row.max() - 1e-6]) for row in q]
    _draw_cells(right, values, arrows, "the optimal actions")
    rows = _first_row(values, ["22.0", "24.4", "22.0", "19.4", "17.5"])
    return Result(figure, rows, "Value iteration, with γ = 0.9.", digits=6)


def car_rental(effort: float) -> Result:
    dynamics, values = model_of("zoo/CarRental-v0"), np.zeros(SIDE**2)
    policy, moves = np.eye(dynamics.shape[1])[[MOST_MOVED] * SIDE**2], []
    while True:
        moves.append(policy.argmax(1).reshape(SIDE, SIDE) - MOST_MOVED)
        values, _, _ = evaluate_policy(dynamics, policy, values, 0.9, _TOLERANCE, 10_000)
        policy, old = improve_policy(bellman_backup(dynamics, values, 0.9), policy, _TOLERANCE), policy
        if (policy == old).all():
            break

    figure, table = new_figure(10.5, 6.2), values.reshape(SIDE, SIDE)
    *all_axes, last = figure.subplots(2, len(moves) // 2 + 1).flat
    for number, (axes, moved) in enumerate(zip(all_axes, moves, strict=False)):
        image = axes.imshow(moved, "RdBu", vmin=-MOST_MOVED, vmax=MOST_MOVED, origin="lower")
        figure.colorbar(image, ax=axes, shrink=0.8)
        axes.set_title(f"policy {number}: cars moved to site 2", fontsize=10)
    figure.colorbar(last.imshow(table, origin="lower"), ax=last, shrink=0.8)
    last.set_title(f"the values of policy {len(moves) - 1}", fontsize=10)
    for axes in (*all_axes, last):
        ticks = range(0, SIDE, 5)
        axes.set(xlabel="cars at site 2", ylabel="cars at site 1", xticks=ticks, yticks=ticks)
        axes.grid(False)
    rows = [
        ("improvements until the policy is optimal", len(moves) - 1.0, "4"),
        ("cars moved at (20, 0)", moves[-1][20, 0], "5"),
        ("cars moved at (0, 20)", moves[-1][0, 20], "−4"),
        ("v(0, 0)", table[0, 0], "exactly 421.41"),
        ("v(10, 10)", table[10, 10], "exactly 574.95"),
        ("v(20, 20)", table[20, 20], "exactly 636.99"),
    ]
    method = (
        "Policy iteration from moving no cars, with γ = 0.9 and the whole tail of each Poisson distribution."
    )
    return Result(figure, rows, method, digits=5)


def gambler(effort: float) -> Result:
    dynamics, capitals = model_of("zoo/Gambler-v0"), np.arange(1, 100)
    figure, (left, right) = panels(2)
    values, change, sweeps = np.zeros(101), 1.0, 0
    while change > 1e-14:
        q = optimal_backup(dynamics, values, 1.0)
        values, change, sweeps = q.max(1), abs(q.max(1) - values).max(), sweeps + 1
        if sweeps <= 3:
            left.plot(capitals, values[1:100], linewidth=1, label=f"sweep {sweeps}")
    left.plot(capitals, values[1:100], color="black", label=f"sweep {sweeps}, the last")
    left.set(xlabel="capital", ylabel="value")
    optimal = (q > values[:, None] - 1e-12)[1:100]
    right.bar(capitals, optimal.argmax(1) + 1, label="the lowest optimal stake")
    capital, stake = optimal.nonzero()
    right.plot(capital + 1, stake + 1, ".", color="black", markersize=2, label="every optimal stake")
    right.set(xlabel="capital", ylabel="stake")
    for axes in (left, right):
        axes.legend(loc="upper left", fontsize=9)
    exact = {1: "0.00207", 25: "0.16", 50: "0.4", 75: "0.64", 99: "0.9643"}
    rows = [(f"v({capital})", values[capital], f"exactly {value}") for capital, value in exact.items()]
    method = (
        "Value iteration, with the probability 0.4 of heads. Many stakes tie; the book draws the lowest.\n"
        "A sweep uses only the last sweep's values, so early sweeps differ from those made in place."
    )
    return Result(figure, rows, method, digits=4)
