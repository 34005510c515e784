"""`zoo grade` on 30 folders of DQN's equations, against 30 starts of a process that imports torch."""

import csv
import itertools
import sys
import tempfile
from argparse import Namespace
from collections import Counter
from pathlib import Path

from common.runner.loading.algorithm import find_algorithm
from zoo._new import copy_algorithm

from .measuring import ZOO, command

_BLANK = 'raise NotImplementedError("Write this function.")'
# A right body and a wrong one. Neither is the original's text, which would need no run.
_BODIES = {
    "td_target": (
        "torch.where(terminated, reward, reward + gamma * next_value)",
        "reward + gamma * next_value",
    ),
    "value_of_best": ("valuing_q[range(len(valuing_q)), choosing_q.argmax(1)]", "valuing_q.amax(1)"),
    "n_step_reward": ("float(np.polyval(rewards[::-1], gamma))", "sum(rewards)"),
    "dueling_q": ("advantages - advantages.mean(-1)[..., None] + value", "value + advantages"),
}


def run(options: Namespace) -> None:
    with tempfile.TemporaryDirectory() as place:
        expected, mixes = [], itertools.cycle(itertools.product((0, 1), repeat=len(_BODIES)))
        for number, wrong in zip(range(30), mixes, strict=False):
            copy_algorithm(find_algorithm("dqn"), Path(place, f"s{number}"), list(_BODIES))
            for (name, bodies), which in zip(_BODIES.items(), wrong, strict=True):
                path = Path(place, f"s{number}", "dueling.py" if name == "dueling_q" else "agent.py")
                path.write_text(
                    path.read_text("utf-8").replace(_BLANK, f"return {bodies[which]}", 1), "utf-8"
                )
            expected.append(25 * wrong.count(0))
        words = [
            *(f"s{number}" for number in range(30)),
            "--like",
            "dqn",
            "--blank",
            *_BODIES,
            "--workers",
            2,
            "--out",
            "marks.csv",
        ]
        seconds = command([*ZOO, "grade", *words, "--quiet"], place)[0]
        starts = 30 / 2 * command([sys.executable, "-c", "import torch"], place)[0]
        rows = csv.DictReader(Path(place, "marks.csv").read_text("utf-8-sig").splitlines())
        agree = Counter(int(row["score"]) == score for row, score in zip(rows, expected, strict=True))[True]
    print(
        f"{seconds:.0f} s on two workers, {seconds / starts:.1f}× the starts; {agree} of 30 scores are right"
    )
