"""What `python main.py` does, and `zoo train` too."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from ._loading.algorithm import find_algorithm
from ._messages import exit_status
from ._settings.flags import read_env_args, training_parser
from .config._values import bare_type, field_types

if TYPE_CHECKING:
    from ._runs.run import Run


def launch(main_file: str) -> NoReturn:
    """Reads the flags, loads the folder of `main_file` as a package of its own, trains it and exits."""
    folder = Path(main_file).resolve().parent
    sys.exit(exit_status(lambda: _train(folder, sys.argv[1:], f"python {sys.argv[0]}")))


def _train(name: str | Path, words: Sequence[str], prog: str) -> None:
    algorithm = find_algorithm(name)
    flags = training_parser(algorithm, prog).read(words)
    out, file, quiet, tensorboard = (
        flags.pop(key, None) for key in ("out", "config", "quiet", "tensorboard")
    )
    kinds = field_types(algorithm.config_class)
    flags |= {name: read_env_args(pairs) for name, pairs in flags.items() if bare_type(kinds[name]) is dict}

    from ._settings.layers import resolve  # Only now, so that --help does not wait for Gymnasium.

    config, _ = resolve(algorithm, flags, file)

    from ._runs.runner import start
    from ._runs.session import Display

    _print_result(start(algorithm, config, None, Display(quiet, tensorboard), out))


def _print_result(run: "Run") -> None:
    summary, config = run.summary, run.config
    print(
        f"{summary['algo']} on {config.env}, seed {config.seed}: {summary['steps']:,} steps, "
        f"{summary['episodes']:,} episodes, {summary['train_seconds']:.1f} s"
    )
    last = (
        f" (the best model; the last one: {summary['last_eval_mean']:.4g})" if config.keep == "best" else ""
    )
    score = _score(summary["eval_mean"], summary["eval_std"], config.eval_episodes, summary, last)
    print(f"{score}\nFolder: {run.path}")


def _score(mean: float, std: float, episodes: int, measures: dict, remark: str = "") -> str:
    text = f"Score: {mean:.4g} ± {std:.3g} over {episodes:,} episodes"
    if "success_rate" in measures:
        text += f", {measures['success_rate']:.0%} successes"
    if "spl" in measures:
        text += f", SPL {measures['spl']:.2f}"
    stages = [f"{name} {share:.0%}" for name, share in measures.get("stages", {}).items()]
    return text + remark + f"\nStages reached: {', '.join(stages)}" * bool(stages)
