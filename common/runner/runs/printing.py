"""The lines that a command prints about a finished run."""

from typing import Any

from common._messages import command, warn

from ..folder.record import clock_of
from ..folder.run_folder import RunFolder
from ..plots.films import draws
from ..report.standing import Standing
from ..training.baseline import baseline_of, no_better_than_random
from .run import Run
from .stored import full_command, naming_flags

_SIZES = {
    "episodes": "{:,} episodes",
    "steps": "{:,} steps",
    "mean_return": "mean return {:.4g}",
    "pairs": "{:,} pairs",
}


def print_result(run: Run) -> None:
    summary, config = run.summary, run.config
    counts = ["updates"] if "updates" in summary else ["steps", "episodes"]
    spent = ", ".join(f"{summary[name]:,} {name}" for name in counts)
    print(f"{summary['algo']} on {config.env}, seed {config.seed}: {spent}, {summary['train_seconds']:.1f} s")
    if source := run._record.get("learned_from"):
        sizes = [text.format(source[key]) for key, text in _SIZES.items() if key in source]
        print(f"Learned from {source['source']}" + (f": {', '.join(sizes)}" if sizes else ""))
    if "env_preset" in run._record:
        print(f"Preset: {run._record['env_preset'] or 'none'}")
    last = (
        f" (the best model; the last one: {summary['last_eval_mean']:.4g})" if config.keep == "best" else ""
    )
    print(
        run._kind.score_text(
            summary["eval_mean"], summary["eval_std"], summary["eval_episodes"], summary, last
        )
    )
    for line in run._kind.remarks(summary):
        print(line)
    standing = Standing(run._evidence)
    if yardsticks := standing.yardstick_texts:
        print("Yardsticks:", "; ".join(f"{name} {score}" for name, score in yardsticks.items()))
    for line in filter(None, [standing.verdict, standing.exploration_note]):
        print(line)
    print(f"Folder: {run.path}")
    if run.path and (report := RunFolder(run.path).report).exists():
        print(f"Report: {report}")
    print(f"Next: {_next_command(run, standing)}")


def _next_command(run: Run, standing: Standing) -> str:
    if not standing.went_well:
        return command("zoo", "diagnose", run.path)
    if run.path and (draws(run._env) or run._kind.transcript(run._env, run.agent, 0) is not None):
        return full_command("watch", run.path, naming_flags(run._record))
    return command("zoo", "compare", run.path, *(["--reference"] if standing.peers else []))


def point_to_diagnosis(run: Run) -> None:
    """For a run that was trained from Python."""
    if no_better_than_random(run.summary, run._record):
        name, score = baseline_of(run.summary)
        print(f"This is no better than {name} ({score:.4g}). To see why: zoo.diagnose(run)")


def warn_of_no_update(record: dict[str, Any], steps: int) -> None:
    if clock_of(record) == "updates":
        return warn(
            "No optimizer took a step, so the agent has learned nothing. Check that the code calls step()."
        )
    advice = "Raise --steps, and check that the code calls the optimizer's step()."
    if isinstance(starts := record.get("learning_starts"), int) and starts >= steps:
        advice = f"Updates begin at --learning-starts {starts}: lower that, or raise --steps."
    warn(f"The agent made no update in its {steps:,} steps, so it has learned nothing. {advice}")
