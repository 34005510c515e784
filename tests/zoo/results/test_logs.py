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
from zoo._results.tables import read_tables
from zoo._results.trace import View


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


def test_the_monitor_files_of_parallel_environments_are_one_run():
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


def test_an_easy_rl_folder_is_drawn_by_episode(refused):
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
        "\n;;\nreward;step;note, if any\n1.5;1000;a, b\n-1234.25;2000;\n",
        "length,return,avg_reward\n1000,1.5,0\n1000,-1234.25,0\n",
        "episode,steps,reward\n1,1000,1.5\n2,1000,-1234.25\n",
        "r,l,t\n1.5,1000,\n-1234.25,1000,\n",
        "step,reward\n2000,-1234.25\n1000,1.5\n",
        "step,reward\n500,nan\n1000,1.5\n1500,NaN\n2000,-1234.25\n",
        "step,reward\n1000.000,1.500\n2000.000,-1234.250\n",
        "Step,Reward - raw\n1000,1.5\n2000,-1234.25\n",
        "Step,my run - reward\n1000,1.5\n2000,-1234.25\n",
        "step,score,avg_reward\n1000,1.5,0\n2000,-1234.25,0\n",
        "step,eval_reward,train_reward\n1000,0,1.5\n2000,0,-1234.25\n",
        "global_step,charts/episodic_return,reward_ma\n1000,1.5,0\n2000,-1234.25,0\n",
        "Epoch\tAverageEpRet\tMaxEpRet\tTotalEnvInteracts\n0\t1.5\t9\t1000\n1\t-1234.25\t9\t2000\n",
        "step,seed,reward\n1000,71,1.5\n2000,72,-1234.25\n",  # A new seed for each episode.
        "step,env,reward\n1000,0,1.5\n2000,1,-1234.25\n",  # The number of a parallel environment.
        "# step,reward\n1000,1.5\n# step,reward\n2000,-1234.25",  # As numpy.savetxt appends.
        "reward,step\n1.5,1000\n,1500\n-1234.25,2000\n7",
    ],
)
def test_a_plain_csv(text):
    Path("log.csv").write_text(text)
    assert curve("log.csv") == [[1000, 1.5], [2000, -1234.25]]


def test_one_column_with_decimal_commas():
    Path("log.csv").write_text("Reward\n1,5\n2\n")
    assert curve("log.csv") == [[1, 1.5], [2, 2]]


@pytest.mark.parametrize("encoding", ["cp1252", "cp1251", "gbk"])
def test_excels_plain_csv_is_read_unless_a_label_is_in_its_code_page(refused, encoding):
    Path("log.csv").write_bytes("step;reward;remark\r\n10;1,5;20°C\r\n".encode(encoding))
    assert curve("log.csv") == [[10, 1.5]]
    Path("log.csv").write_bytes("step;reward;algo\r\n10;1,5;20°C\r\n".encode(encoding))
    assert "Save the file as CSV UTF-8" in refused("compare", "log.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("step;reward\n1;1.234\n2;5\n", "line 2: the reward '1.234' could have decimals or thousands"),
        ('step,reward\n1,"1,234"\n', "could have decimals or thousands"),
        ("step;reward\n1;1,5\n2;2.5\n", "'1,5' has another decimal mark"),
        ("step,reward\n1,1,5\n", "3 cells under 2 headings"),
        ("r,l\n#DIV/0!,1\n", "line 2: the reward '#DIV/0!'"),
        (
            "r,l\n,10\n2,10\n",
            "line 2: the reward is missing",
        ),  # Without this row, all later steps would be wrong.
        ("step,reward\n1,inf\n", "line 2: the reward 'inf' is not a finite number"),
        ("step,reward\n1,(5)\n", "line 2: the reward '(5)' is not a finite number"),
        ("Monday's log\nstep,reward\n1,2\n", "delete any title"),
        ("Reward of DQN\n\nstep,reward\n1,2\n", "line 3: the reward 'step,reward' is not a finite number"),
        ("Reward, on Monday\nr,l,t\n1,2,3\n", "delete any title"),
        ("run,reward\n1,5\n2,7\nTotal,12\n", "line 4: the row 'Total' is not an episode"),
        ("reward,day\n5,Mo\n7,Tu\n12,SUM\n", "line 4: the row 'SUM' is not an episode"),
        ("reward,step\n1,1000\n2,2000\n7,3", "line 4: the step falls"),
        ("step,reward\n1,2\nSumme,2\n", "line 3: the step 'Summe'"),
        ("step,reward\n1,2\n2,2\n1,2\n2,2\n", "line 4: the step falls"),
        ("red_reward,blue_reward\n1,2\n", "Choose one, as in --column reward=red_reward"),
        ("reward,Reward\n1,2\n", "several columns"),
        ("step;reward\n1.200;1.5\n2.400;2.5\n12.000;3.5\n", "line 2: the step '1.200' could have decimals"),
        ("step;reward\n1.000;15\n2.000;25\n", "could have decimals or thousands"),
        ("step,reward\n800,1.5\n1.600,2.5\n", "line 3: the step '1.600' could have decimals"),
        ('step,reward\n"1,200","1,5"\n', "could have decimals or thousands"),
        ("run,reward\n1,5\n2,7\nGesamt,12\n", "line 4: 'Gesamt' is not an episode's number"),
        ("n,reward\n1,5\n2,7\n,12\n", "line 4"),
        ("episode,step,reward\n1,0,1\n1,1,1\n2,0,1\n", "--column step_reward=reward"),
        ("step,reward,done\n1,1,False\n2,1,True\n3,1,False\n", "a row for each step"),
        ("episode,reward,step\n0,-1,200\n1,-2,200\n", "step never rises. If it is each episode's length"),
        ("episode,reward,step\n0,1,20\n1,2,10\n2,2,30\n", "--column length=step"),
        ("steps,reward\n10,1\n20,1\n30,1\n10,1\n20,1\n30,1\n", "line 5: steps rises in other rows"),
        ("steps,reward\n10,1\n25,1\n25,1\n40,1\n", "--column step=steps"),
        ("step,lr,reward\n1,0.1,5\n1,0.2,6\n2,0.1,7\n2,0.2,8\n", "--column algo=NAME"),
        ("algo,reward\ndqn,1\n,2\n", "line 3: the algo is empty"),
        ("seed,reward\n1,5\n2,7\n", "a new seed in every row"),
        ("step,value\n1,5\n", "--column reward=NAME"),
        ("step,reward\n1,5\n2,nan\n3,nan\n", "line 3: the reward is nan from here on"),
        ("episode,steps,reward\n1,12,12\n2,20,20\n", "too few rows to tell what steps counts"),
        ("step,reward_std,best_reward\n1,2,3\n", "Its headings are: step, reward_std, best_reward"),
        ("r,l,t\n" + "".join(f"{n},1,{n + 5 * (n % 2)}\n" for n in range(10)), "Sort the rows by t"),
        ("step,loss\n1,2\n", "no reward column"),
        ("step,reward\n", "no episodes"),
        ("PK\x03\x04\0\0", "not a text file"),
    ],
)
def test_an_ambiguous_or_wrong_log_gets_a_message(refused, text, message):
    Path("log.csv").write_text(text)
    assert message in refused("compare", "log.csv")


def test_several_scalars_in_one_column_are_refused(refused):
    Path("log.csv").write_text("step,tag,value\n1,reward,5\n1,loss,2\n")
    assert "several scalars in one column (loss, reward)" in refused(
        "compare", "log.csv", "--column", "reward=value"
    )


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
    assert read_tables(Path("log.csv"), View(), [])[0].episodes["reward"].tolist() == rewards
