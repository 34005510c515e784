"""The lines that a command prints about a finished run."""

from .run import Run


def print_result(run: Run) -> None:
    summary, config = run.summary, run.config
    print(
        f"{summary['algo']} on {config.env}, seed {config.seed}: {summary['steps']:,} steps, "
        f"{summary['episodes']:,} episodes, {summary['train_seconds']:.1f} s"
    )
    last = (
        f" (the best model; the last one: {summary['last_eval_mean']:.4g})" if config.keep == "best" else ""
    )
    score = score_text(summary["eval_mean"], summary["eval_std"], config.eval_episodes, summary, last)
    preset = f"Preset: {run._record['env_preset'] or 'none'}\n" if "env_preset" in run._record else ""
    print(f"{preset}{score}\nFolder: {run.path}")


def score_text(mean: float, std: float, episodes: int, measures: dict, remark: str = "") -> str:
    text = f"Score: {mean:.4g} ± {std:.3g} over {episodes:,} episodes"
    if "success_rate" in measures:
        text += f", {measures['success_rate']:.0%} successes"
    if "spl" in measures:
        text += f", SPL {measures['spl']:.2f}"
    stages = [f"{name} {share:.0%}" for name, share in measures.get("stages", {}).items()]
    return text + remark + f"\nStages reached: {', '.join(stages)}" * bool(stages)
