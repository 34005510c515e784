"""The lines that a command prints about a finished run."""

import textwrap
from typing import Any

from common._messages import command, warn
from common.config import NO_TASK

from ..folder.record import clock_of
from ..training.baseline import baseline_of, no_better_than_random
from ..training.evaluation import standard_error
from .run import Run


def print_result(run: Run) -> None:
    summary, config = run.summary, run.config
    counts = ["updates"] if "updates" in summary else ["steps", "episodes"]
    spent = ", ".join(f"{summary[name]:,} {name}" for name in counts)
    print(f"{summary['algo']} on {config.env}, seed {config.seed}: {spent}, {summary['train_seconds']:.1f} s")
    if data := run._record.get("learned_from"):
        sizes = ": {episodes:,} episodes, {steps:,} steps, mean return {mean_return:.4g}"
        sizes = sizes if "steps" in data else ": {pairs:,} pairs" * ("pairs" in data)
        print(f"Learned from {data['source']}{sizes.format(**data)}")
    last = (
        f" (the best model; the last one: {summary['last_eval_mean']:.4g})" if config.keep == "best" else ""
    )
    score = score_text(summary["eval_mean"], summary["eval_std"], config.eval_episodes, summary, last)
    preset = f"Preset: {run._record['env_preset'] or 'none'}\n" if "env_preset" in run._record else ""
    if config.env == NO_TASK:
        score = pairs_text(summary["eval_mean"], min(config.eval_episodes, summary["held_out_pairs"])) + last
    print(f"{preset}{score}")
    _print_comparisons(summary, config.eval_episodes)
    point_to_diagnosis(run, command("zoo", "diagnose", run.path))
    print(f"Folder: {run.path}")


def _print_comparisons(summary: dict[str, Any], episodes: int) -> None:
    before = {name.removeprefix("untrained_"): x for name, x in summary.items() if "untrained_" in name}
    if before and summary["env"] != NO_TASK:
        text = score_text(before["mean"], before["std"], episodes, before)
        print(f"Before training, on the same problems:\n{textwrap.indent(text, '  ')}")
    if "held_out_pairs" in summary:
        print(
            "Of {held_out_pairs:,} held-out pairs, the chosen answer has the higher implicit reward in "
            "{preference_accuracy:.0%}. It is the likelier one in {chosen_likelier:.0%} "
            "({untrained_chosen_likelier:.0%} before training).".format(**summary)
        )


def point_to_diagnosis(run: Run, how: str) -> None:
    if no_better_than_random(run.summary, run._record):
        name, score = baseline_of(run.summary)
        print(f"This is no better than {name} ({score:.4g}). To see why: {how}")


def warn_of_no_update(record: dict[str, Any], steps: int) -> None:
    if clock_of(record) == "updates":
        return warn(
            "No optimizer took a step, so the agent has learned nothing. Check that the code calls step()."
        )
    advice = "Raise --steps, and check that the code calls the optimizer's step()."
    if isinstance(starts := record.get("learning_starts"), int) and starts >= steps:
        advice = f"Updates begin at --learning-starts {starts}: lower that, or raise --steps."
    warn(f"The agent made no update in its {steps:,} steps, so it has learned nothing. {advice}")


def pairs_text(mean: float, pairs: int) -> str:
    return f"Score: {mean:.4g}, the share of {pairs:,} held-out pairs that it ranks as the file does"


def score_text(mean: float, std: float, episodes: int, measures: dict, remark: str = "") -> str:
    text = f"Score: {mean:.4g} ± {std:.3g} over {episodes:,} episodes"
    if (error := standard_error(std, episodes)) is not None:
        text += f", standard error {error:.2g}"
    if "success_rate" in measures:
        text += f", {measures['success_rate']:.0%} successes"
    if "spl" in measures:
        text += f", SPL {measures['spl']:.2f}"
    stages = [f"{name} {share:.0%}" for name, share in measures.get("stages", {}).items()]
    return text + remark + f"\nStages reached: {', '.join(stages)}" * bool(stages)
