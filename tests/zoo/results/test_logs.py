"""`zoo compare` on other tools' logs."""

import csv
import io
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.monitor import Monitor, load_results

import zoo
from tests.helpers import quick
from zoo._results.tables import read_table


def curve(*paths, **options):
    return zoo.compare(paths, smooth=1, **options).figure.axes[0].lines[0].get_xydata().tolist()


def monitored(folder, names, steps=300):
    """Plays in turns in one real Monitor for each name, and gives the curve that Stable-Baselines3 reads."""
    Path(folder).mkdir(parents=True)
    envs = [Monitor(gym.make("CartPole-v1"), f"{folder}/{name}") for name in names]
    rng = np.random.default_rng(list(folder.encode()))
    for env in envs:
        env.reset(seed=int(rng.integers(1000)))
    for _ in range(steps):
        for env in envs:
            if env.step(rng.integers(2))[2]:
                env.reset()
    for env in envs:
        env.close()
    table = load_results(folder)
    return np.column_stack([table.l.cumsum(), table.r]).tolist()


def spreadsheet(text):
    """As a German spreadsheet saves it."""
    rows = list(csv.reader(io.StringIO(text)))
    out = io.StringIO()
    cells = [rows[0] + [""], *([cell.replace(".", ",") for cell in row] for row in rows[1:]), ["", "", ""]]
    csv.writer(out, delimiter=";").writerows(cells)
    return "\ufeff" + out.getvalue()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\r\n"),
        lambda text: text.replace("r,l,t", "R, L, T").replace("\n", "\n\n"),
        lambda text: "Reward, as logged on Monday\n\n" + text,
        lambda text: text + "17.0,1",
        lambda text: text + "1",
        str.rstrip,
        spreadsheet,
    ],
)
def test_a_monitor_file_gives_the_same_curve_however_it_was_saved(change):
    expected = monitored("ppo", ["monitor.csv"])
    path = Path("ppo/monitor.csv")
    path.write_bytes(change(path.read_text()).encode())
    assert curve(path) == expected
    assert [(row.label, row.env) for row in zoo.compare("ppo").rows] == [("ppo", "CartPole-v1")]


def test_the_monitor_files_of_several_copies_are_one_run():
    expected = monitored("a2c", ["0", "1", "2"])
    assert curve("a2c") == curve(*Path("a2c").iterdir()) == expected
    assert [row.runs for row in zoo.compare("a2c").rows] == [1]


def test_logs_that_differ_in_seed_are_a_group_beside_our_runs():
    for seed in (1, 2):
        monitored(f"logs/ppo_seed{seed}", ["monitor.csv"])
    comparison = zoo.compare([quick("random_agent"), "logs"])
    assert [(row.label, row.runs) for row in comparison.rows] == [
        ("random_agent", 1),
        ("ppo (training log)", 2),
    ]
    assert len(comparison.figure.axes) == 1


def test_an_easy_rl_folder_stands_over_episodes(refused):
    Path("DQN/results").mkdir(parents=True)
    np.save("DQN/results/train_rewards.npy", [3, 1, 2])
    assert curve("DQN") == [[1, 3], [2, 1], [3, 2]]
    assert "does not record steps" in zoo.compare("DQN").text
    assert "Use --x episodes" in refused("compare", "DQN", "--x", "steps")
    np.save("DQN/results/train_rewards.npy", np.array([{}], dtype=object))
    assert "pickled" in refused("compare", "DQN")


@pytest.mark.parametrize(
    "text",
    [
        "step,reward\n1000,1.5\n2000,-1234.25\n",
        "Step;Episode Reward;\n1.000;1,5;\n;;\n2.000;-1.234,25;\n",
        'step,reward\n"1,000",1.5\n"2,000","-1,234.25"\n',
        "step\treward\n1 000\t1,5\n2\u00a0000\t−1234,25\n",
        "sep=;\nMy rewards\nreward;step;note\n1.5;1000;a, b\n-1234.25;2000;\n",
        "length,return,avg_reward\n1000,1.5,0\n1000,-1234.25,0\n",
        "episode,steps,reward\n1,1000,1.5\n2,1000,-1234.25\n",
        "r,l,t\n1.5,1000,\n-1234.25,1000,\n",
        "step,reward\n2000,-1234.25\n1000,1.5\n",
        "Wall time,Step,Value\n17.5,1000,1.5\n18.5,2000,-1234.25\n",
        "reward,step\n1.5,1000\n,1500\n-1234.25,2000\n7,3",
    ],
)
def test_a_plain_csv(text):
    Path("log.csv").write_text(text)
    assert curve("log.csv") == [[1000, 1.5], [2000, -1234.25]]


def test_one_column_with_decimal_commas():
    Path("log.csv").write_text("Reward\n1,5\n2\n")
    assert curve("log.csv") == [[1, 1.5], [2, 2]]


def test_a_last_reward_that_may_be_cut_off_gets_a_message():
    Path("log.csv").write_text("step,reward\n1,150\n2,15")
    assert "If it was cut off" in zoo.compare("log.csv").text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("step;reward\n1;1.234\n2;5\n", "line 2: the reward '1.234' could have decimals or thousands"),
        ('step,reward\n1,"1,234"\n', "could have decimals or thousands"),
        ("step;reward\n1;1,5\n2;2.5\n", "line 3"),
        ("step,reward\n1,1,5\n", "3 cells under 2 headings"),
        ("r,l\n#DIV/0!,1\n", "line 2: the reward '#DIV/0!'"),
        ("r,l\n,10\n2,10\n", "line 2: the reward ''"),  # Without this row, all later steps would be wrong.
        ("step,reward\n1,nan\n", "line 2: the reward 'nan' is not a finite number"),
        ("step,reward\n1,2\nTotal,2\n", "line 3: the step 'Total'"),
        ("step,reward\n1,2\n2,2\n1,2\n2,2\n", "line 4: the step falls"),
        ("train_reward,eval_reward\n1,2\n", "several columns"),
        ("step,loss\n1,2\n", "no reward column"),
        ("step,reward\n", "no episodes"),
        ("PK\x03\x04\0\0", "not a text file"),
    ],
)
def test_an_ambiguous_or_wrong_log_gets_a_message(refused, text, message):
    Path("log.csv").write_text(text)
    assert message in refused("compare", "log.csv")


def test_a_log_past_the_limit_is_refused(refused):
    with Path("log.csv").open("wb") as file:
        file.truncate(10**9)
    assert "larger than the limit" in refused("compare", "log.csv")


@given(
    st.lists(st.floats(-1e6, 1e6), min_size=1),
    st.sampled_from([",.", ";,", "\t,", ";."]),
    st.sampled_from(["utf-8-sig", "utf-16"]),
)
def test_any_rewards_survive_any_dialect(rewards, dialect, encoding):
    rewards = [0.25, *rewards]
    rows = [f"{n}{dialect[0]}{repr(reward).replace('.', dialect[1])}\r\n" for n, reward in enumerate(rewards)]
    Path("log.csv").write_bytes(f"Episode{dialect[0]}Reward\r\n{''.join(rows)}".encode(encoding))
    assert read_table(Path("log.csv")).columns["reward"].tolist() == rewards
