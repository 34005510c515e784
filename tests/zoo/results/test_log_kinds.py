"""`zoo compare` on the layouts that other tools and people's own scripts write."""

import json
from pathlib import Path

import numpy as np
import pytest

import zoo


def write(path, *lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(f"{line}\n" for line in lines))
    return path


def scores(comparison):
    return [(row.label, row.runs, row.steps, row.score) for row in comparison.rows]


def points(comparison, line=0):
    return comparison.figure.axes[0].lines[line].get_xydata().tolist()


PROGRESS = (
    "time/iterations,rollout/ep_len_mean,rollout/ep_rew_mean,time/total_timesteps,train/loss,"
    "train/value_loss,eval/mean_reward",
    "1,9,20.5,2048,,,",
    ",,,3000,7,70,200",
    "2,9,40.5,4096,6,60,",
    ",,,6000,5,50,400",
    "3,9,143,6144,,,",
)


def test_stable_baselines_progress_file():
    write("ppo/progress.csv", *PROGRESS)
    training = zoo.compare("ppo")
    assert scores(training) == [("ppo", 1, 6144, 143)]
    assert points(training) == [[2048, 20.5], [4096, 40.5], [6144, 143]]  # It is not smoothed twice.
    assert "reward=rollout/ep_rew_mean, step=time/total_timesteps" in training.text
    assert "running mean" in training.text

    write("ppo/monitor.csv", "r,l,t", "5,10,1")
    assert scores(zoo.compare("ppo")) == [("ppo", 1, 10, 5)]
    assert points(zoo.compare("ppo", metric="eval")) == [[3000, 200], [6000, 400]]
    assert points(zoo.compare("ppo", y="loss")) == [[3000, 7], [4096, 6], [6000, 5]]


def test_a_wandb_export_has_a_run_for_each_name():
    ends = ("_step", "episode_reward", "episode_reward__MIN", "episode_reward__MAX")
    headings = [f'"{run} - {end}"' for run in ("brisk-lake-1", "ppo - big") for end in ends]
    rows = ("1000,0,12,1,99,0,7,1,99", "2000,1,150,1,999,,,,", "3000,,,,,1,8,1,99")
    comparison = zoo.compare(write("export.csv", ",".join(['"Step"', *headings]), *rows))
    assert scores(comparison) == [("brisk-lake-1", 1, 2000, 150), ("ppo - big", 1, 3000, 8)]
    assert "running mean" not in comparison.text


@pytest.mark.parametrize("name", ["run-PPO_1-tag-train_loss", "run-PPO_1-tag-time_clip_range"])
def test_tensorboard_exports_count_only_if_they_hold_a_reward(refused, name):
    write("tb/run-PPO_1-tag-rollout_ep_rew_mean.csv", "Wall time,Step,Value", "17.5,10,1", "18.5,20,150.5")
    other = write(f"tb/{name}.csv", "Wall time,Step,Value", "17.5,10,888", "18.5,20,750.5")
    tag, message = name.rpartition("-")[2], refused("compare", other)
    assert f"{tag}, which is no reward" in message and "--column reward=Value" in message
    comparison = zoo.compare("tb")
    assert [row[1:] for row in scores(comparison)] == [(1, 20, 150.5)]
    assert f"Left out: {other}" in comparison.text
    assert zoo.compare(other, column="reward=Value").rows[0].score == 750.5
    drawn = zoo.compare(other, y=tag)
    assert (points(drawn), drawn.rows[0].score) == ([[10, 888], [20, 750.5]], None)


@pytest.mark.parametrize("name", ["PPO_1.csv", "reward_shaping_1.csv"])
def test_a_tensorboard_export_without_its_tag_is_a_reward_only_if_the_user_says_so(refused, name):
    write(name, "Wall time,Step,Value", "17.5,10,3")
    assert "--column reward=Value" in refused("compare", name)
    assert zoo.compare(name, column="reward=Value").rows[0].score == 3
    drawn = zoo.compare(name, y="Value")
    assert (points(drawn), drawn.rows[0].score) == ([[10, 3]], None)


def test_a_running_mean_is_not_taken_beside_a_column_that_may_be_the_reward(refused):
    write("a.csv", "episode,points,avg_reward", "1,10,10", "2,30,20")
    assert "--column reward=points or --column reward=avg_reward" in refused("compare", "a.csv")
    assert zoo.compare("a.csv", column="reward=points").rows[0].score == 30
    assert zoo.compare("a.csv", column="reward=avg_reward").rows[0].score == 20
    write("b.csv", "episode,epsilon,loss,day,avg_reward", "1,0.9,7,Mo,10", "2,0.8,6,Tu,20")
    assert zoo.compare("b.csv").rows[0].score == 20


@pytest.mark.parametrize(
    ("mean", "steps"),
    [
        ("episode_reward_mean", "timesteps_total"),
        ("env_runners/episode_return_mean", "num_env_steps_sampled_lifetime"),
    ],
)
def test_rllibs_progress_file(mean, steps):
    write(
        "rllib/progress.csv",
        f"episode_reward_max,{mean},{steps},done,pid,hist_stats/episode_reward,policy_reward_mean/main",
        "nan,nan,4000,False,11,[],nan",
        '60,20,8000,False,11,"[10.0, 60.0]",1',
        '190,150,12000,True,11,"[110.0, 190.0]",2',
    )
    comparison = zoo.compare("rllib")
    assert scores(comparison) == [("rllib", 1, 12000, 150)]
    assert points(comparison) == [[8000, 20], [12000, 150]]


def test_labels_stay_as_they_were_typed():
    labels = ["DQN w/o target", "DQN w-o target", "lr 1/2", "lr 1-2", "3-step SARSA", "a/b", "c/b", "/x/y"]
    lines = [f"{label},{score}" for score, label in enumerate(labels)]
    rows = zoo.compare(write("labels.csv", "algo,reward", *lines)).rows
    assert [(row.label, row.score) for row in rows] == [(label, n) for n, label in enumerate(labels)]


@pytest.mark.parametrize("above", [[], ['#{"t_start": 100}']])
def test_a_monitor_file_without_its_header_is_refused(refused, above):
    write("ppo/monitor.csv", *above, "12.0,12,0.5", "20.0,20,0.7")
    message = refused("compare", "ppo")
    assert "the header is missing" in message and "r,l,t" in message


def test_easy_rls_older_folders():
    for name, folder in [
        ("rewards_train", "DQN/results/20210313"),
        ("train_rewards", "PPO/20211221/results"),
    ]:
        Path("old", folder).mkdir(parents=True)
        np.save(f"old/{folder}/{name}.npy", [1, 20])
        np.save(f"old/{folder}/ma_{name}.npy", [1, 2])
        np.save(f"old/{folder}/{name.replace('train', 'eval')}.npy", [200])
    assert scores(zoo.compare("old")) == [("20210313", 1, None, 20), ("20211221", 1, None, 20)]


def test_easy_rl_folders_are_named_and_grouped_by_their_params():
    for date, (algo, seed, lr) in enumerate([("DQN", 0, 1), ("DQN", 1, 1), ("PPO", 0, 1), ("PPO", 0, 2)]):
        folder = f"all/{date}/results"
        params = {"algo_name": algo, "env_name": "CartPole-v1", "seed": seed, "lr": lr, "result_path": folder}
        write(f"{folder}/params.json", json.dumps(params))
        write(f"{folder}/training_results.csv", "episodes,rewards,steps", "0,1,10", f"1,{10 * date},20")
        write(f"{folder}/testing_results.csv", "episodes,rewards,steps", "0,200,200")
        np.save(f"{folder}/train_rewards.npy", [1, 10 * date])
    comparison = zoo.compare("all")
    assert scores(comparison) == [("DQN", 2, 30, 5), ("PPO lr=1", 1, 30, 20), ("PPO lr=2", 1, 30, 30)]
    assert {row.env for row in comparison.rows} == {"CartPole-v1"}


def test_monitor_rows_after_a_restart_come_last(refused):
    write("a2c/0.monitor.csv", '#{"t_start": 100}', "r,l,t", "1,10,10", "3,10,70", "5,10,5", "7,10,20")
    write("a2c/1.monitor.csv", '#{"t_start": 101}', "r,l,t", "2,10,10", "4,10,70", "6,10,5")
    assert points(zoo.compare("a2c", smooth=1)) == [[10 * n, n] for n in range(1, 8)]
    assert [x for x, _ in points(zoo.compare("a2c", x="seconds"))] == [10, 11, 70, 71, 76, 77, 91]
    assert points(zoo.compare("a2c", y="l")) == [[10 * n, 10] for n in range(1, 8)]
    alone = zoo.compare("a2c/0.monitor.csv", smooth=1, x="seconds")
    assert points(alone) == [[10, 1], [70, 3], [75, 5], [90, 7]]
    write("a2c/2.monitor.csv", "r,l,t", "1,10,10")
    assert "only some monitor files show a restart" in refused("compare", "a2c")


def test_steps_that_were_never_filled_in_are_not_used():
    comparison = zoo.compare(write("mine.csv", "episodes,rewards,steps", "0,12,0", "1,150,0"), smooth=1)
    assert (scores(comparison), points(comparison)) == ([("mine", 1, None, 150)], [[1, 12], [2, 150]])
    assert "steps is always 0" in comparison.text


def test_the_output_names_the_columns(cli):
    write("mine.csv", "episode,score,avg_reward", "1,10,10", "2,30,20")
    assert "Columns read from mine.csv: reward=score, episode=episode." in cli("compare", "mine.csv").out
    assert scores(zoo.compare("mine.csv")) == [("mine", 1, None, 30)]
    assert "reward=avg_reward" in cli("compare", "mine.csv", "--column", "reward=avg_reward").out


@pytest.mark.parametrize("order", [sorted, lambda rows: sorted(rows, key=lambda row: row[2])])
def test_each_algorithm_and_seed_in_one_file_is_a_run(order):
    bases = {"dqn": 150, "ppo": 0}
    rows = [
        (algo, seed, n, n * (base + seed))
        for algo, base in bases.items()
        for seed in (1, 2, 3)
        for n in (0, 1)
    ]
    lines = [f"{algo},{seed},{9000 * n},{reward}" for algo, seed, n, reward in order(rows)]
    comparison = zoo.compare(write("all.csv", "algo,seed,step,reward", *lines))
    assert scores(comparison) == [("dqn", 3, 9000, 152), ("ppo", 3, 9000, 2)]
    assert [row.worst for row in comparison.rows] == [151, 1]


def test_seeds_with_equal_rewards_are_not_taken_for_repeats():
    assert scores(zoo.compare(write("a.csv", "seed,reward", "1,5", "1,6", "2,5", "2,6"))) == [
        ("a", 2, None, 6)
    ]


def test_each_environment_in_one_file_gets_a_panel():
    rows = zoo.compare(write("a.csv", "env,reward", "Taxi-v4,5", "CartPole-v1,6")).rows
    assert [(row.env, row.score) for row in rows] == [("Taxi-v4", 5), ("CartPole-v1", 6)]


def test_thousands_in_steps_are_read_where_nothing_else_fits():
    comparison = zoo.compare(write("a.csv", "step;reward", "1.200;1,5", "2.400;2", "12.000;3"), smooth=1)
    assert points(comparison) == [[1200, 1.5], [2400, 2], [12000, 3]]


@pytest.mark.parametrize(
    ("lines", "column", "expected"),
    [
        (["Punkte;Schritt", "1,5;10", "2;20"], ["reward=punkte", "step=Schritt"], [[10, 1.5], [20, 2]]),
        (["reward,step", "1,200", "2,200"], {"length": "step"}, [[200, 1], [400, 2]]),
        (["reward,step", "1,200", "2,200"], {"step": None}, [[1, 1], [2, 2]]),
        (["reward,steps", "1,10", "2,20"], "length=steps", [[10, 1], [30, 2]]),
        (["ep,step,r", "1,0,1", "1,1,2", "1,2,3", "2,0,-4"], "step_reward=r", [[3, 6], [4, -4]]),
        (["seed,reward", "1,5", "2,6", "1,7"], "seed=none", [[1, 5], [2, 6], [3, 7]]),
    ],
)
def test_column_settles_a_log(lines, column, expected):
    assert points(zoo.compare(write("log.csv", *lines), column=column, smooth=1)) == expected


def test_column_names_a_hyperparameter_that_tells_runs_apart():
    write("a.csv", "step,lr,reward", "1,0.1,5", "1,0.2,6", "2,0.1,7", "2,0.2,8")
    assert scores(zoo.compare("a.csv", column="algo=lr")) == [("lr=0.1", 1, 2, 7), ("lr=0.2", 1, 2, 8)]


def test_column_applies_to_the_logs_that_have_that_heading():
    write("logs/a.csv", "points", "3"), write("logs/b.csv", "reward", "4")
    assert scores(zoo.compare("logs", column="reward=points")) == [("a", 1, None, 3), ("b", 1, None, 4)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--column", "reward"], "takes name=value"),
        (["--column", "rewrd=r"], "Did you mean reward?"),
        (["--column", "reward="], "needs a heading"),
        (["--column", "reward=scor"], "no log that was read has such a column"),
        (["--column", "reward=r", "step_reward=r"], "not both"),
        (["--column", "step_reward=r"], "--column episode=NAME"),
        (["--y", "los"], "Choose from: a/loss, b/loss."),
        (["--y", "loss"], "Choose one, as in --y a/loss"),
        (["--y", "a/loss", "--metric", "eval"], "only one of them"),
    ],
)
def test_a_wrong_column_is_refused(refused, words, message):
    assert message in refused("compare", write("log.csv", "r,a/loss,b/loss", "1,2,3"), *words)
