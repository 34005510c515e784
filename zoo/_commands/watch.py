"""Shows an agent playing, as a GIF or in a window, or prints a language model's completions."""

from pathlib import Path
from typing import Any

from common.config import Count
from common.errors import UsageError
from common.runner import BUNDLED, Parser, convert, find_algorithm, read_env_args

from ._shared import add_play_flags, add_run_flags, timestamp


def add_flags(parser: Parser) -> None:
    add_run_flags(parser, optional=True)
    add_play_flags(parser)
    parser.add_argument("--out", metavar="FILE.gif", help="default: under outputs/watch/")
    parser.add_argument("--window", action="store_true", help="play in a window")
    parser.add_argument("--episodes", metavar="N", help="default: 1, and 8 for a language model")


def run(
    run: str | None,
    algo: str | None,
    env_args: list[str] | None,
    out: str | None,
    window: bool,
    episodes: str | None,
    **overrides: Any,
) -> None:
    from common.runner import (
        env_folder_name,
        frames,
        frames_per_second,
        open_run,
        rendering_env,
        resolve,
        safe_name,
        save_gif,
    )

    from .._window import show_window

    count = convert("episodes", Count | None, episodes)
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
    request = stored.request if stored else resolve(find_algorithm(BUNDLED / "random_agent"), given)
    config = request.config
    name = f"{env_folder_name(config.env)}-{safe_name(stored.record['algo']) if stored else 'random'}"
    with rendering_env(request, window) as env:
        agent = stored.agent(env) if stored else request.agent(env)
        if (lines := request.kind.transcript(env, agent, count or 8)) is not None:
            if out or window:
                raise UsageError("This run's episodes are printed as text. Leave out --out and --window.")
            for line in lines:
                print(line)
            return
        pictures = frames(env, agent, config.seed, count or 1)
        fps = frames_per_second(env)
        if window:
            show_window(pictures, fps, name)
        else:
            path = Path(out or f"outputs/watch/{name}-{timestamp()}.gif").expanduser()
            save_gif(pictures, fps, path)
            print(f"GIF: {path}")
