"""The `zoo` command: its flags. `_commands` does the work, and is imported only once they are read."""

import sys
from collections.abc import Sequence

from common._messages import did_you_mean, exit_status
from common._settings.flags import Parser, add_display_flags
from common.errors import UsageError
from common.launch import _train

COMMANDS = {
    "list": "Shows the algorithms and the bundled environments.",
    "train": "Trains an algorithm. `zoo train NAME --help` lists its flags.",
    "eval": "Evaluates a run's saved model, and leaves the run as it was.",
    "resume": "Finishes an interrupted run, or trains a finished one further.",
    "watch": "Shows an agent playing, as a GIF or in a window.",
    "compare": "Compares the reward curves and scores of runs and logs.",
    "sweep": "Runs algorithms × settings × seeds, then compares them.",
    "check": "Tests an agent on problems with known answers, and names the likely bug.",
    "new": "Makes a working copy of an algorithm to change.",
    "reproduce": "Redraws a figure from a book or paper. With no name, lists them.",
}


def main(words: Sequence[str] | None = None) -> int:
    return exit_status(lambda: _run(list(sys.argv[1:] if words is None else words)))


def _run(words: list[str]) -> int | None:
    name, *rest = words or ["--help"]
    if name in ("-h", "--help", "help"):
        lines = [f"  {command:<10} {text}" for command, text in COMMANDS.items()]
        print("usage: zoo COMMAND [flags]\n", *lines, "\n`zoo COMMAND --help` says more.", sep="\n")
        return 0
    if name == "--version":
        from importlib.metadata import version

        print(f"Study Zoo {version('rl-study-zoo')}")
        return 0
    if name not in COMMANDS:
        raise UsageError(f"There is no command {name}. {did_you_mean(name, COMMANDS)}")
    if name == "train" and rest and not rest[0].startswith("-"):
        _train(rest[0], rest[1:], f"zoo train {rest[0]}")
        return 0
    if name == "train" and not {"-h", "--help"} & set(rest):
        raise UsageError("Name the algorithm first: zoo train NAME [flags]. `zoo list` shows the names.")
    flags = _parser(name).read(rest)

    from . import _commands

    return getattr(_commands, f"{name}_command")(**flags)


def _parser(name: str) -> Parser:
    parser = Parser(prog=f"zoo {name}", description=COMMANDS[name])
    add = parser.add_argument
    if name in ("train", "check"):
        add("name", metavar="NAME|FOLDER", help="a bundled algorithm, or the folder of your own")
    if name in ("eval", "resume", "watch"):
        add("run", metavar="RUN", nargs="?" if name == "watch" else None, help="a run folder")
        add("--algo", metavar="FOLDER", help="the algorithm's folder, for a run of your own code")
        add(
            "--env",
            help="the environment, for a run on your own" + "; alone, random play" * (name == "watch"),
        )
        add("--device", metavar="auto|cpu|cuda|mps")
    if name in ("eval", "watch"):
        parser.add_env_args("arguments of the environment's constructor, in place of the run's")
        add("--max-episode-steps", metavar="N", help="another time limit")
        add("--seed", metavar="N", help="default: the run's, which repeats its final evaluation")
    if name in ("compare", "sweep"):
        add("--out", metavar="DIR", help="where the results go (default: under outputs/)")
        add("--x", metavar="steps|episodes|seconds", help="what the curves stand over (default: steps)")
        add("--metric", default="train", metavar="train|eval", help="which reward they show (default: train)")
        add(
            "--model", default="last", metavar="last|kept", help="whose score the table gives (default: last)"
        )
        add("--smooth", metavar="N", help="episodes to average (default: the last tenth of the steps so far)")
        add("--format", default="png", metavar="png|svg|pdf", help="of the picture (default: png)")
        add("--reference", action="store_true", help="add the bundled results on the same environment")
    if name in ("sweep", "check"):
        add("--set", dest="fixed", nargs="+", action="extend", default=[], metavar="K=V", help="a setting")

    match name:
        case "eval":
            add("--eval-episodes", metavar="N", help="default: as many as in the run")
        case "resume":
            add("--steps", metavar="N", help="a larger whole budget; schedules stay at their final values")
            add_display_flags(parser)
        case "watch":
            add("--out", metavar="FILE.gif", help="default: under outputs/watch/")
            add("--window", action="store_true", help="play in a window")
            add("--episodes", default=1, metavar="N", help="default: 1")
        case "compare":
            add(
                "paths",
                metavar="PATH",
                nargs="+",
                help="a run, a folder of runs, a CSV log or train_rewards.npy",
            )
        case "sweep":
            add("names", metavar="NAME", nargs="+", help="bundled algorithms, or folders of your own")
            add("--env", help="default: each algorithm's own")
            parser.add_env_args("arguments of the environment's constructor")
            add("--config", metavar="FILE", help="a TOML file of settings")
            add("--seeds", default=5, metavar="N", help="runs of each combination (default: 5)")
            add("--first-seed", default=1, metavar="N", help="default: 1")
            add(
                "--vary",
                dest="varied",
                nargs="+",
                action="extend",
                default=[],
                metavar="K=V,V",
                help="values to try",
            )
            add("--workers", metavar="N", help="local processes (default: one for each core)")
            add("--scheduler", metavar="ADDRESS", help="a Dask scheduler to run on")
            add("--quiet", action="store_true", help="no progress bar")
        case "check":
            add("--seed", default=1, metavar="N", help="default: 1")
        case "new":
            add("folder", metavar="FOLDER", help="where the copy goes")
            add("--from", dest="source", required=True, metavar="NAME", help="the algorithm to copy")
        case "reproduce":
            add("figure", metavar="FIGURE", nargs="?", help="its name")
            add("--out", default="outputs/figures", metavar="DIR", help="default: outputs/figures")
    return parser
