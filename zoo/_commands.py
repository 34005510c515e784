"""What each command does. Each imports what it needs itself, so that none waits for another's libraries."""

import os
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from common._loading.algorithm import BUNDLED, bundled_names, find_algorithm
from common._loading.source import digest
from common._messages import command
from common._settings.flags import read_env_args, read_pairs
from common.config import Count, Whole
from common.config._values import convert
from common.errors import UsageError
from common.launch import _print_result, _score

_OBSERVATIONS = {"index": "discrete", "vector": "any", "dict": "any", "any": "any"}
_ACTIONS = {"discrete": "discrete", "continuous": "bounded Box", "unbounded": "any Box"}


def list_command() -> None:
    rows = [("algorithm", "observations", "actions", "default environment", "other presets")]
    for name in bundled_names():
        algorithm = find_algorithm(BUNDLED / name)
        spaces, default = algorithm.spaces, algorithm.config_class.env
        kinds = [kind for kind in spaces.actions if kind != "continuous" or "unbounded" not in spaces.actions]
        observations = _OBSERVATIONS[spaces.observations] + ", with P" * spaces.needs_model
        others = [env for env in algorithm.presets if env not in (default, "discrete", "continuous")]
        rows.append(
            (name, observations, ", ".join(_ACTIONS[kind] for kind in kinds), default, ", ".join(others))
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(
        "\nDiscrete: Discrete, MultiDiscrete or MultiBinary. Discrete observations may also be a Tuple or"
        "\nDict of those, or a bounded Box with --bins. P: the environment's exact model."
        "\n\nBundled environments:"
    )

    import gymnasium as gym

    import envs  # noqa: F401  (registers them)

    for spec in gym.registry.values():
        if spec.namespace == "zoo":
            print(f"  {spec.id}")


def eval_command(run: str, algo: str | None, env_args: list[str] | None, **overrides: Any) -> None:
    from common._runs.stored import open_run
    from common._seeding import Stream
    from common._training.evaluation import evaluate_agent
    from common.env import Env

    stored = open_run(run, "eval", algo, env_args=read_env_args(env_args), **overrides)
    config = stored.config
    with closing(Env(config)) as env:
        result = evaluate_agent(env, stored.agent(env), config.eval_episodes, config.seed, Stream.FINAL)
    print(f"{stored.record['algo']} on {config.env}, evaluation seed {config.seed}")
    print(_score(result.mean, result.std, config.eval_episodes, result.measures))


def resume_command(
    run: str, algo: str | None, steps: str | None, quiet: bool, tensorboard: bool, **overrides: Any
) -> None:
    from common._runs.runner import resume
    from common._runs.session import Display
    from common._runs.stored import open_run

    budget = convert("steps", Count | None, steps)
    result = resume(open_run(run, "resume", algo, **overrides), Display(quiet, tensorboard), budget)
    if result is None:
        print(f"{run} is finished. To train it further, give a larger --steps.")
    else:
        _print_result(result)


def watch_command(
    run: str | None,
    algo: str | None,
    env_args: list[str] | None,
    out: str | None,
    window: bool,
    episodes: str,
    **overrides: Any,
) -> None:
    from common._folder.run_folder import env_folder_name, safe_name
    from common._runs.stored import open_run
    from common._settings.layers import resolve
    from common._training.agent import make_agent

    from ._watch import frames, rendering_env, save_gif, show_window

    count = convert("episodes", Count, episodes)
    if out and (window or not out.lower().endswith(".gif")):
        raise UsageError("--out names a file that ends in .gif, and does not go with --window.")
    if run is None and (overrides["env"] is None or algo):
        raise UsageError("Name a run folder, or give --env alone to see random play.")
    given = {
        key: value
        for key, value in (overrides | {"env_args": read_env_args(env_args)}).items()
        if value is not None
    }
    stored = open_run(run, "watch", algo, **given) if run else None
    config = stored.config if stored else resolve(find_algorithm(BUNDLED / "random_agent"), given)[0]
    name = f"{env_folder_name(config.env)}-{safe_name(stored.record['algo']) if stored else 'random'}"
    with closing(rendering_env(config)) as env:
        pictures = frames(env, stored.agent(env) if stored else make_agent(config, env), config.seed, count)
        fps = env.raw.metadata.get("render_fps") or 10
        if window:
            show_window(pictures, fps, name)
        else:
            path = Path(out or f"outputs/watch/{name}-{_now()}.gif").expanduser()
            save_gif(pictures, fps, path)
            print(f"GIF: {path}")


def compare_command(paths: list[str], out: str | None, **options: Any) -> None:
    from ._compare import compare

    comparison = compare(paths, out or f"outputs/comparisons/{_now()}", **options)
    print(f"{comparison.text}\n\nPicture: {comparison.path}")


def sweep_command(
    names: list[str],
    env: str | None,
    env_args: list[str] | None,
    config: str | None,
    seeds: str,
    first_seed: str,
    fixed: list[str],
    varied: list[str],
    workers: str | None,
    scheduler: str | None,
    out: str | None,
    quiet: bool,
    **options: Any,
) -> int:
    from common._folder.run_folder import safe_name

    from ._compare import check_options
    from ._sweep import sweep
    from ._sweep.plan import plan

    check_options(**options)
    if workers and scheduler:
        raise UsageError("--workers counts local processes, so it does not go with --scheduler.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count, first = convert("workers", Count, workers or cores), convert("first_seed", Whole, first_seed)
    settings: dict[str, Any] = read_pairs(fixed, "--set")
    settings |= {key: value for key, value in (("env", env), ("env_args", read_env_args(env_args))) if value}
    values = {key: text.split(",") for key, text in read_pairs(varied, "--vary").items()}
    jobs = plan(names, range(first, first + convert("seeds", Count, seeds)), settings, values, config)

    request = digest({"": repr((names, sorted(settings.items()), sorted(values), config)).encode()})[:6]
    title = safe_name("-".join(dict.fromkeys(job.folder.name for job in jobs)), 40)
    folder = Path(out or f"outputs/sweeps/{title}-{request}").expanduser()
    failures = sweep(jobs, folder, count, scheduler, quiet)
    for path, error in failures.items():
        print(f"error: {path} failed: {error}", file=sys.stderr)
    try:
        compare_command([str(folder)], str(folder), **options)
    except UsageError:
        if not failures:  # Else there may be nothing to compare, for the reasons just given.
            raise
    return 1 if failures else 0


def check_command(name: str, seed: str, fixed: list[str]) -> int:
    from ._check import check

    return check(find_algorithm(name), convert("seed", Whole, seed), read_pairs(fixed, "--set"))


def new_command(folder: str, source: str) -> None:
    from ._new import copy_algorithm

    path = Path(folder).expanduser()
    copy_algorithm(find_algorithm(source), path)
    name = f"./{path}" if str(path) in bundled_names() or str(path).startswith("-") else str(path)
    print(f"{path} is a copy of {source}. Change it, then:")
    for words in (("check", name), ("train", name), ("sweep", source, name, "--seeds", 5)):
        print(f"  {command('zoo', *words)}")


def reproduce_command(figure: str | None, out: str) -> None:
    from ._reproduce import reproduce

    reproduce(figure, Path(out).expanduser())


def _now() -> str:
    return time.strftime("%Y%m%d-%H%M%S")
