"""The rules of capture the flag, and its scenario files."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from envs.sim import EnvCmd
from envs.sim.game import Game
from envs.sim.scenario import BUNDLED, parse_scenario, read_scenario
from envs.sim.view import CaptureTheFlag

RUNNER = {"start": [0, 0], "speed": 2, "sensor_range": 20}
SCENARIO = {
    "size": [100, 50],
    "flag": [90, 0],
    "capture_range": 1,
    "tag_range": 1,
    "red": [RUNNER],
    "blue": [],
}


def guard_at(*route, speed=1, sensor_range=5):
    return {"route": list(route), "speed": speed, "sensor_range": sensor_range}


def game_of(**changes):
    return Game(parse_scenario(json.dumps(SCENARIO | changes)), seed=0)


def after(game, seconds, *commands):
    for command in commands:
        game.order(command)
    game.advance(seconds)
    return game.observation()


def test_a_runner_moves_at_its_speed_holds_and_stays_on_the_field():
    game = game_of()
    (unit,) = after(game, 5, EnvCmd.make_move(1, 30, 40))["red"]["units"]
    assert unit == {
        "ID": 1,
        "X": 6,
        "Y": 8,
        "Z": 0,
        "SP": 2,
        "HX": 36.9,
        "LX": 1,
        "ST": 1,
        "WH": 1,
        "TMID": 0,
    }
    (unit,) = after(game, 5, EnvCmd.make_hold(1))["red"]["units"]
    assert (unit["X"], unit["SP"]) == (6, 0)
    observation = after(game, 90, EnvCmd.make_move(1, -5, 1000))
    assert (observation["sim_time"], game.runners[0].position) == (100, (0, 50))


def test_each_side_sees_the_other_only_within_sensor_range():
    game = game_of(blue=[guard_at([30, 0])])

    def seen(seconds):
        observation = after(game, seconds, EnvCmd.make_move(1, 90, 0))
        return [[unit["ID"] for unit in observation[side]["qb"]] for side in ("red", "blue")]

    assert [seen(4), seen(1), seen(8)] == [[[100], []], [[100, 101], []], [[100, 101], [1]]]


def test_a_guard_patrols_chases_and_tags():
    game = game_of(blue=[guard_at([50, 20], [50, 30])])
    heights = [after(game, 1)["blue"]["units"][1]["Y"] for _ in range(25)]
    assert (min(heights), max(heights)) == (20, 30)

    game = game_of(blue=[guard_at([11, 0], sensor_range=15)])
    assert after(game, 9)["red"]["units"][0]["WH"] == 1
    assert after(game, 1)["red"]["units"][0]["WH"] == 0
    assert after(game, 9, EnvCmd.make_move(1, 9, 9))["red"]["units"][0]["X"] == 0


def test_following_the_flag_captures_it_and_only_red_takes_orders():
    game = game_of()
    assert after(game, 44, EnvCmd.make_follow(1, 100))["blue"]["units"][0]["WH"] == 1
    assert after(game, 1)["blue"]["units"][0]["WH"] == 0
    with pytest.raises(ValueError, match="no red unit"):
        game.order(EnvCmd.make_move(100, 0, 0))


def view_of(**changes):
    Path("mine.json").write_text(json.dumps(SCENARIO | changes))
    return CaptureTheFlag(scen_name="mine.json")


def test_the_views_observation_and_rewards():
    with view_of(flag=[20, 0], blue=[guard_at([10, 10]), guard_at([60, 0])]) as env:
        observation, _ = env.reset(seed=0)
        assert observation == approx([1, -1, -1, 0.2, 0, 1, 0.5, 0.5, 0, 0] + [0] * 10)
        assert env.step(3)[1:] == (approx(0.1 - 0.002), False, False, {"is_success": False})
        assert env.step(3)[1:] == (approx(1 + 0.1 - 0.002), True, False, {"is_success": True})
    with view_of(blue=[guard_at([3, 0])]) as env:
        env.reset(seed=0)
        assert env.step(0)[1:] == (approx(-0.1 - 0.002), True, False, {"is_success": False})


def straight_at_the_flag(observation):
    return 1 + round(math.atan2(observation[3], observation[4]) / (math.pi / 4)) % 8


def test_neither_random_play_nor_the_straight_way_captures_the_default_flag():
    rng = np.random.default_rng(0)
    with CaptureTheFlag(max_game_len=80) as env:
        for policy, episodes, most in (
            (lambda _: rng.integers(9), 40, 0.1),
            (straight_at_the_flag, 100, 0.4),
        ):
            captures = 0
            for seed in range(episodes):
                step = env.reset(seed=seed)[0], 0, False, False, {}
                while not any(step[2:4]):
                    step = env.step(policy(step[0]))
                captures += step[4]["is_success"]
            assert captures < most * episodes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_scenario_reads_the_same_however_it_was_saved(encoding):
    Path("mine.json").write_bytes(
        (BUNDLED / "pincer.json").read_text().replace("\n", "\r\n").encode(encoding)
    )
    assert read_scenario("mine.json") == read_scenario("pincer")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SCENARIO | {"flag": [101, 0]}, "flag lies outside the field of 100 by 50"),
        (SCENARIO | {"red": []}, "red must be a list of 1 to 3"),
        (SCENARIO | {"red": [RUNNER | {"speed": "2"}]}, "red[0].speed must be a number above 0"),
        (SCENARIO | {"red": [RUNNER | {"sped": 2}]}, "red[0].sped is not a field. Did you mean speed?"),
        (SCENARIO | {"blue": [guard_at([1, 1], [2, math.nan])]}, "blue[0].route[1][1] must be a number"),
        ({"size": [1, 1]}, "flag is missing"),
        ('{"size": [1, 1],\n oops}', "line 2"),
        ('{"size": 1, "size": 2}', "size is given twice"),
        ("[]", "must be an object"),
        pytest.param(" " * 200_000, "larger than the limit", id="huge"),
    ],
)
def test_a_wrong_scenario_is_refused_with_its_field(refused, content, message):
    Path("mine.json").write_text(content if isinstance(content, str) else json.dumps(content))
    assert message in refused(
        "train", "random_agent", "--env", "zoo/Sim-v0", "--env-args", "scen_name=mine.json"
    )
