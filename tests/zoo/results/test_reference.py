"""The reference results are those of today's code."""

import json
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

import zoo
from benchmarks.reference import LONG_RESULTS, RESULTS
from common._seeding import Stream, seeded_globals
from common.runner.folder.computer import processor
from common.runner.folder.record import in_effect
from common.runner.folder.run_folder import RunFolder
from common.runner.folder.tables import read_rows
from common.runner.loading.algorithm import find_algorithm
from common.runner.runs.runner import prepare
from common.runner.settings.layers import resolve
from tests.helpers import ALGOS, ROOT, WITH_TORCH, quick
from zoo._results.reference import ROOT as REFERENCE
from zoo._results.reference import unpack_episodes


def first_rewards(algo, settings, steps):
    """The run's rewards, as far as those steps."""
    algorithm, rewards = find_algorithm(algo), []

    def collect(episodes):
        rewards.extend(episode[2] for episode in episodes)
        if episodes and episodes[-1][1] >= steps:
            raise StopIteration

    with ExitStack() as stack, seeded_globals(1, Stream.TRAINING), suppress(StopIteration):
        prepare(resolve(algorithm, settings | {"eval_every": 0}), stack).train(collect)
    return rewards


def first_evaluation(algo, settings):
    """For a run that plays no training episodes."""
    algorithm = find_algorithm(algo)

    def stop_after_it(_):
        if trainer.evaluations:
            raise StopIteration

    with ExitStack() as stack, seeded_globals(1, Stream.TRAINING), suppress(StopIteration):
        trainer = prepare(resolve(algorithm, settings), stack)
        trainer.train(stop_after_it)
    return trainer.evaluations[0]["mean"]


def stored_runs():
    for name, group in (RESULTS | LONG_RESULTS).items():
        marks = [pytest.mark.robot] if "cube" in name else []
        for runs in group:
            yield pytest.param(name, runs, id=f"{name}-{runs.folder.name}", marks=marks)


@pytest.mark.parametrize(("name", "runs"), list(stored_runs()))
def test_a_short_seeded_run_still_gives_the_reference_rewards(name, runs):
    settings = {"env": runs.env} | {k: json.loads(v) for k, v in (each.split("=") for each in runs.settings)}
    config = resolve(find_algorithm(runs.algo), settings).config
    seeds = [RunFolder(path).read_record()["seed"] for path in runs.folder.iterdir()]
    assert sorted(seeds) == list(range(1, runs.seeds + 1))
    assert (REFERENCE / f"{name}.png").exists()
    folder = RunFolder(runs.folder / "seed1")
    record = folder.read_record()
    today = json.loads(json.dumps(vars(config))) | {"max_episode_steps": record["max_episode_steps"]}
    for name_ in ("revision", *in_effect(record)):  # A run fills the first in.
        today.pop(name_, None)
    assert record.items() >= today.items(), f"A default has changed: run `benchmarks.reference {name}`."
    algorithm = find_algorithm(runs.algo)
    assert record["code_hash"] == algorithm.code_hash, (
        f"The code has changed: run `benchmarks.reference {name}`. If all results stay as they were, "
        f"add {algorithm.exact_hash} to SAME_RESULTS in common/_storage/history.py instead."
    )
    if algorithm.writes_text:
        return  # It would download the model.
    episodes, start = unpack_episodes(folder), getattr(config, "learning_starts", 0)
    slow = 300 if "cube" in name else 100 if hasattr(config, "members") else None  # Physics, or a model.
    steps = start + (slow or 3000)
    if (runs.algo in WITH_TORCH or "cube" in name) and record["processor"] != processor():
        # Rounding errors differ. They show at once in continuous actions, and in discrete ones after a while.
        steps, discrete = start + 500, "discrete" in algorithm.spaces.actions and "cube" not in name
        if not discrete or algorithm.counts_updates or episodes["step"][0] > steps:
            return  # The hash must do.
    if algorithm.counts_updates:
        if "cube" not in name:  # There, recording the data alone takes minutes.
            expected = read_rows(folder.evaluations)[0]["mean"]
            assert first_evaluation(runs.algo, settings) == pytest.approx(expected, rel=1e-6)
        return
    rewards = first_rewards(runs.algo, settings, steps)
    assert rewards == pytest.approx(episodes["reward"][: len(rewards)], rel=1e-6)


@pytest.mark.parametrize("algo", ALGOS)
def test_each_algorithm_shows_its_curve(algo):
    names = (
        name for name, group in (RESULTS | LONG_RESULTS).items() if algo in [runs.algo for runs in group]
    )
    name = next(names)
    assert (ROOT / "algos" / algo / "README.md").read_text().count(f"outputs/reference/{name}.png") == 1


def test_they_form_a_group_of_their_own_and_only_on_request():
    run = quick("sarsa", save=True)
    shutil.copytree(REFERENCE, "outputs/reference")
    assert [row.label for row in zoo.compare("outputs").rows] == ["sarsa"]
    comparison = zoo.compare(run.path, reference=True)
    assert [(row.label, row.runs) for row in comparison.rows] == [("sarsa", 1), ("sarsa (reference)", 10)]
    assert "sarsa scores below the range of the 10 reference runs" in comparison.text
    assert "sarsa differs from the reference in: steps=300" in comparison.text
    cliff = Path("outputs/reference/zoo-CliffWalking-v0")
    assert len(zoo.compare(cliff).rows) == len(list(cliff.iterdir()))
    assert "no reference results on Taxi-v4" in zoo.compare(quick("sarsa", "Taxi-v4"), reference=True).text
