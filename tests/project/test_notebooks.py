"""The course: its exercises can be solved, its stored outputs are clean, and it runs."""

import re

import nbformat
import numpy as np
import pytest

from notebooks import solutions
from notebooks.exercises import CASES, check, fault
from notebooks.refresh import FOLDER, NOTEBOOKS, executed

# One typical mistake for each exercise.
MISTAKES = {
    "discounted_return": lambda rewards, gamma: sum(gamma ** (k + 1) * r for k, r in enumerate(rewards)),
    "action_value": lambda outcomes, values, gamma: sum(
        p * (r + gamma * values[s]) for p, s, r, _ in outcomes
    ),
    "first_visits": lambda states: sorted({state: t for t, state in enumerate(states)}.values()),
    "updated_mean": lambda mean, count, sample: mean + (sample - mean) / max(count, 1),
    "epsilon_greedy_chances": lambda values, e: np.where(
        values == values.max(), 1 - e, e / (len(values) - 1)
    ),
    "expected_sarsa_target": lambda reward, values, chances, terminated, gamma: (
        reward + gamma * chances @ values
    ),
    "dqn_targets": lambda rewards, q, terminated, gamma: rewards + gamma * q.max(axis=0) * ~terminated,
    "double_dqn_values": lambda network_q, target_q: target_q.max(axis=1),
    "goal_target": lambda rewards, value, gamma: solutions.discounted_return(rewards, gamma) + gamma * value,
    "chance_of_visit": lambda p: ((1 - p) / p - 1) / (((1 - p) / p) ** 5 - 1),
    "rewards_to_go": lambda rewards, gamma: np.cumsum(rewards),
    "log_softmax_gradient": lambda logits, action: np.eye(len(logits))[action],
    "clipped_objective": lambda ratio, advantage, clip: np.clip(ratio, 1 - clip, 1 + clip) * advantage,
    "lambda_advantages": lambda errors, done, gamma, lam: solutions.rewards_to_go(errors, gamma * lam),
    "twin_targets": lambda rewards, q1, q2, terminated, gamma: rewards + gamma * (q1 + q2) / 2 * ~terminated,
    "squashed_log_density": lambda u, log_density: log_density + np.log(1 - np.tanh(u) ** 2),
    "interquartile_mean": lambda scores: np.median(scores),
    "chance_of_improvement": lambda first, second: np.mean([a > b for a in first for b in second]),
    "episode_flags": lambda position, steps, goal, limit: (position == goal or steps >= limit, False),
    "scale_action": lambda action, low, high: action * high,
    "mean_spl": lambda won, shortest, taken: np.mean(np.divide(shortest, taken)[won]),
    "cleared_memory": lambda hidden, done: hidden * ~done,
    "upper_bound": lambda mean, count, t, c: mean + c * np.sqrt(np.log(t) / max(count, 1)),
    "recency_weights": lambda n, alpha: solutions.recency_weights(n, alpha)[::-1],
    "lambda_return": lambda rewards, values, gamma, lam: rewards[0] + gamma * values[0],
    "traces_after": lambda visits, n, decay: solutions.traces_after(visits, n, decay).clip(max=1),
    "predecessors": lambda model, state: sorted(pair for pair in model if pair[0] == state),
    "expected_target": lambda outcomes, q, gamma: np.mean([r + gamma * q[s] for r, s in outcomes], 0).max(),
    "tiles_of": lambda x, tilings: np.round(x + np.arange(tilings) / tilings),
    "semi_gradient_step": lambda w, x, r, next_x, gamma, alpha: (
        w + alpha * (r + gamma * w @ next_x - w @ x) * (x - gamma * next_x)
    ),
    "split_between_atoms": lambda value, atoms: np.clip(1 - abs(value - atoms) / (atoms[1] - atoms[0]), 0, 1),
    "replay_weights": lambda priorities, beta: (priorities / priorities.max()) ** beta,
    "filter_responses": lambda image, kernel: solutions.filter_responses(image, kernel[::-1, ::-1]),
    "side_after": lambda side, layers: side // np.prod([stride for _, stride in layers]),
    "expected_lost_steps": lambda epsilon, length: epsilon * length,
    "best_discriminator": lambda expert, learner: learner / (expert + learner),
    "penalty_of": lambda q, action: q.max() - q[action],
    "expectile_of_two": lambda low, high, tau: np.quantile([low, high], 1 - tau),
    "total_variance": lambda means, stds: np.mean(stds**2),
    "elite_mean": lambda plans, returns, elites: plans[np.argsort(returns)[:elites]].mean(0),
    "hindsight_rewards": lambda states: (states[:-1] == states[-1]).all(axis=1) - 1,
    "chance_of_treasure": lambda epsilon, size: epsilon**size,
    "minimax_value": lambda tree: np.max(tree),
    "puct_scores": lambda values, priors, visits, c: values + c * priors / np.sqrt(1 + visits),
    "relative_advantages": lambda rewards: (rewards - rewards.mean()) / (rewards.std() or 1),
    "kl_estimate": lambda own, reference: solutions.kl_estimate(reference, own),
    "choice_loss": lambda chosen, rejected: solutions.choice_loss(rejected, chosen),
    "best_policy": lambda reference, rewards, beta: solutions.best_policy(reference, rewards, 1 / beta),
}
BOOKS = {path: nbformat.read(path, as_version=4) for path in NOTEBOOKS}
for book in BOOKS.values():  # The exercise to debug is its own mistake.
    exec(book.cells[-2].source.rpartition("check(")[0], {"np": np}, MISTAKES)


@pytest.mark.parametrize("name", CASES)
def test_a_checker_accepts_the_solution_and_rejects_a_typical_mistake(name, capsys):
    check(getattr(solutions, name))
    assert capsys.readouterr().out == "Right.\n"
    MISTAKES[name].__name__ = name
    assert re.fullmatch(
        rf"{name}\(.+\)\n(gave|raised) .+ is right\.\nHint: .+", fault(MISTAKES[name]), re.DOTALL
    )


def test_a_checker_never_raises():
    def scale_action(action, low, high):
        return answer

    for answer in (None, "two", [[1], [1, 2]], {}):  # noqa: B007
        assert "Hint" in fault(scale_action)
    assert "There is no exercise" in fault(3.0)


def test_each_exercise_stands_in_one_notebook():
    found = [re.findall(r'"check\((\w+)\)', path.read_text()) for path in NOTEBOOKS]
    assert sorted(name for names in found for name in names) == sorted(CASES)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_is_a_chapter_whose_homework_exists(path, cli):
    text = "\n".join(cell.source for cell in BOOKS[path].cells)
    parts = (
        "**Exercise 2.**",
        "**Predict.**",
        "## What goes wrong",
        "**Debug.**",
        "**Explore.**",
        "**Homework.**",
    )
    assert [part for part in parts if part not in text] == []
    assert cli(*re.search(r"^zoo (new homework .*)", text, re.MULTILINE)[1].split()).status == 0


def test_the_course_lists_each_notebook_after_those_that_it_needs():
    order = re.findall(r"^\| \[(\d+)\. ", (FOLDER / "README.md").read_text(), re.MULTILINE)
    assert sorted(map(int, order)) == list(range(1, len(NOTEBOOKS) + 1))
    for number, book in enumerate(BOOKS.values(), 1):
        needed = re.findall(r"\[(\d+)\]", book.cells[0].source.split("\n\n")[2])
        assert set(needed) <= set(order[: order.index(str(number))]), number


def check_outputs(notebook):
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    for output in outputs:
        assert output.output_type != "error" and output.get("name") != "stderr", output
        texts = [text for kind, text in output.get("data", {}).items() if kind.startswith("text")]
        assert not re.search(r"(^|[\s'\"(])/\w+/|\r|\x1b|it/s", "".join([output.get("text", ""), *texts])), (
            output
        )
    *unsolved, faulty = (cell.outputs[0].text for cell in cells if "\ncheck(" in cell.source)
    assert unsolved == ["Not solved yet.\n"] * 2 and "Hint:" in faulty


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_stored_outputs_are_of_one_clean_run(path):
    check_outputs(nbformat.read(path, as_version=4))


@pytest.mark.notebooks
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_from_top_to_bottom_and_shows_todays_source(path):
    def sources(notebook):
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        return [
            output.data["text/markdown"] for output in outputs if "text/markdown" in output.get("data", {})
        ]

    notebook = executed(path)
    check_outputs(notebook)
    assert sources(notebook) == sources(nbformat.read(path, as_version=4)), "Run `make refresh-notebooks`."
