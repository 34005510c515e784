"""The first promise: a program written against a release keeps working."""

import json
import shutil
import sys

import numpy as np
import pytest
from gymnasium.spaces import flatdim

from common import utils
from common.env._tracker import joined
from tests.helpers import RELEASES, as_flags, files_of, outcome, run_process, small
from tests.promises.surface import surface
from tests.user_envs import Spot

FOLDERS = sorted(RELEASES.glob("*/folders/*"))
COLLECTING = ("VAR_POSITIONAL", "VAR_KEYWORD")


def call_breaks(old, new):
    """The ways in which a call that fitted the old parameters would fail, or mean something else."""
    now = {name: (place, kind, default) for place, (name, kind, default) in enumerate(new)}
    for place, (name, kind, default) in enumerate(old):
        if kind in COLLECTING:
            if kind not in [each[1] for each in new]:
                yield f"it takes no more {name}"
        elif name not in now:
            yield f"{name} is gone"
        elif kind != "KEYWORD_ONLY" and now[name][:2] != (place, kind):
            yield f"{name} has moved"
        elif default is not None and now[name][2] != default:
            yield f"{name} has another default"
    for name, kind, default in new:
        if default is None and kind not in COLLECTING and name not in [each[0] for each in old]:
            yield f"{name} is new and has no default"


def breaks(old, new):
    for section, entries in old.items():
        for name, before in entries.items():
            if name not in new[section]:
                yield f"{name} is gone"
                continue
            after = new[section][name]
            if section == "commands":
                yield from (f"zoo {name} {flag} has changed" for flag, _ in before.items() - after.items())
                continue
            if section == "environments":
                yield from [f"{name} has another time limit"] * (before["time_limit"] != after["time_limit"])
                before, after = before["arguments"], after["arguments"]
            yield from (f"{name}: {problem}" for problem in call_breaks(before or [], after or []))


@pytest.mark.parametrize("stored", sorted(RELEASES.glob("*/surface.json")), ids=lambda path: path.parent.name)
def test_every_released_name_signature_flag_and_environment_is_still_there(stored):
    assert list(breaks(json.loads(stored.read_text()), surface())) == []


A, B = ["a", "POSITIONAL_OR_KEYWORD", None], ["b", "POSITIONAL_OR_KEYWORD", "1"]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ({"f": [A, B, ["c", "KEYWORD_ONLY", "0"]]}, []),
        ({}, ["f is gone"]),
        ({"f": [A]}, ["f: b is gone"]),
        ({"f": [A, ["b", "KEYWORD_ONLY", "1"]]}, ["f: b has moved"]),
        ({"f": [A, ["b", "POSITIONAL_OR_KEYWORD", "2"]]}, ["f: b has another default"]),
        ({"f": [A, B, ["c", "KEYWORD_ONLY", None]]}, ["f: c is new and has no default"]),
    ],
)
def test_the_guard_tells_a_break_from_an_addition(new, expected):
    assert list(breaks({"names": {"f": [A, B]}}, {"names": new})) == expected


@pytest.fixture(params=FOLDERS, ids=lambda path: f"{path.parents[1].name}-{path.name}")
def released_copy(request, tmp_path):
    """A folder as that release's `zoo new` gave it. No test may edit it."""
    folder = shutil.copytree(request.param, tmp_path / request.param.name)
    yield folder
    assert list(files_of(folder).values()) == list(files_of(request.param).values())


def test_a_released_copy_trains_and_resumes(released_copy, cli):
    # Schedules hold still, so that a longer budget gives the same first steps.
    settings = small(released_copy, lr_decay=0, eval_every=0, keep="last", max_episode_steps=25)
    if "dqn" in released_copy.name:
        settings["epsilon_start"] = settings["epsilon_end"] = 0.3
    flags = as_flags(settings)
    result = run_process(sys.executable, released_copy / "main.py", *flags, "--out", "run")
    assert result.returncode == 0, result.stderr
    assert cli("resume", "run", "--algo", released_copy, "--steps", 1400).status == 0
    assert cli("train", released_copy, *flags, "--steps", 1400, "--out", "whole").status == 0
    resumed, whole = outcome("run"), outcome("whole")
    assert (resumed["episodes"], resumed["model"]) == (whole["episodes"], whole["model"])


@pytest.mark.parametrize("name", ["dqn", "ppo", "a2c"])
def test_a_released_copy_still_flattens_images(name):
    env = utils.make_env(utils.make_config(RELEASES / "eabe075" / "folders" / f"my_{name}"), Spot)
    assert joined(env.reset()[0]).dtype == np.float32 and flatdim(env.observation_space) == 6 * 6 * 3 + 1


def test_a_released_copy_passes_zoo_check(released_copy, cli):
    result = cli("check", released_copy)
    assert result.status == 0, result.out
