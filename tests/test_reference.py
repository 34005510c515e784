"""The reference results are those of today's code."""

import json
import shutil
from contextlib import ExitStack, suppress

import pytest

import zoo
from common._algorithm import find_algorithm
from common._record import processor
from common._run_folder import RunFolder
from common._runner import prepare
from common._seeding import Stream, seeded_globals
from common._settings import resolve
from tests.helpers import ALGOS, ROOT, quick
from zoo._reference import ROOT as REFERENCE
from zoo._reference import unpack_episodes


def first_rewards(algo, steps):
    """The default run's rewards, as far as those steps."""
    algorithm, rewards = find_algorithm(algo), []

    def collect(episodes):
        rewards.extend(episode[2] for episode in episodes)
        if episodes and episodes[-1][1] >= steps:
            raise StopIteration

    with ExitStack() as stack, seeded_globals(1, Stream.TRAINING), suppress(StopIteration):
        prepare(algorithm, *resolve(algorithm, {"eval_every": 0}), stack).train(collect)
    return rewards


@pytest.mark.parametrize("algo", ALGOS)
def test_a_short_seeded_run_still_gives_the_reference_rewards(algo):
    algorithm = find_algorithm(algo)
    config, _ = resolve(algorithm, {})
    folders = [RunFolder(path) for path in REFERENCE.glob(f"{config.env.replace('/', '-')}/{algo}/seed*")]
    assert sorted(folder.read_record()["seed"] for folder in folders) == list(range(1, 11))
    (folder,) = (folder for folder in folders if folder.path.name == "seed1")
    record = folder.read_record()
    settings = json.loads(json.dumps(vars(config))) | {"max_episode_steps": record["max_episode_steps"]}
    assert record.items() >= settings.items(), "A default has changed: run `make reference`."
    assert (ROOT / "algos" / algo / "README.md").read_text().count(f"outputs/reference/{algo}.png") == 1
    if hasattr(config, "hidden") and record["processor"] != processor():
        pytest.skip("Networks repeat bit for bit only on the same kind of CPU.")
    rewards = first_rewards(algo, 3000)
    assert rewards == pytest.approx(unpack_episodes(folder)["reward"][: len(rewards)], rel=1e-6)


def test_they_form_a_group_of_their_own_and_only_on_request():
    run = quick("sarsa", save=True)
    shutil.copytree(REFERENCE, "outputs/reference")
    assert [row.label for row in zoo.compare("outputs").rows] == ["sarsa"]
    comparison = zoo.compare(run.path, reference=True)
    assert [(row.label, row.runs) for row in comparison.rows] == [("sarsa", 1), ("sarsa (reference)", 10)]
    assert "sarsa scores below the range of the 10 reference runs" in comparison.text
    assert "sarsa differs from the reference in: steps=300" in comparison.text
    assert len(zoo.compare("outputs/reference/zoo-CliffWalking-v0").rows) == 3
    assert "no reference results on Taxi-v4" in zoo.compare(quick("sarsa", "Taxi-v4"), reference=True).text
