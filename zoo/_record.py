"""`zoo record`."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from common._data.episodes import Episode
from common._data.minari_files import require_minari, write_dataset
from common._data.recording import Recorder
from common._folder.run_folder import check_unused
from common._loading.algorithm import BUNDLED, find_algorithm
from common._runs.experts import BY_NAME, policy_of
from common._runs.stored import as_run, open_run
from common._runs.teaching import counted, refuse_statistics
from common._settings.layers import resolve
from common.config._wrapper_spec import WrapperSpec
from common.env._probe import open_env
from common.errors import UsageError

# A run applies these to an observation itself, and data should be in the environment's own units.
_NORMALIZING = ("NormalizeObservation", "NormalizeReward")


def record(
    policy: str,
    out: str,
    episodes: int,
    noise: float,
    only_successes: bool,
    algo: str | None,
    quiet: bool,
    **overrides: Any,
) -> str:
    """Gives the lines to print."""
    folder = Path(out).expanduser()
    try:
        check_unused(folder)
    except UsageError:
        raise UsageError(f"{folder} already holds something. Choose another --out.") from None
    require_minari("zoo record")
    given = {key: value for key, value in overrides.items() if value is not None}
    run = None
    if policy not in BY_NAME:
        stored = open_run(policy, "record", algo, **given)
        run, own = as_run(stored), stored.config
        given = {
            key: getattr(own, key) for key in ("env", "env_args", "max_episode_steps", "action_masks", "seed")
        }
        given["wrapper"] = [each for each in own.wrapper if WrapperSpec.read(each).name not in _NORMALIZING]
    elif "env" not in given or algo:
        raise UsageError(f"`zoo record {policy}` needs --env, and takes no --algo.")

    config, _ = resolve(find_algorithm(BUNDLED / "random_agent"), given)
    returns, steps = [], []

    def noted(recorded: Iterator[Episode]) -> Iterator[Episode]:
        for episode in recorded:
            returns.append(sum(episode.rewards))
            steps.append(len(episode.rewards))
            yield episode

    with closing(open_env(config)[0]) as env:
        refuse_statistics(env)
        player, recorder = policy_of(run, env) if run else BY_NAME[policy](env), Recorder(env, config.seed)
        recorded = counted(recorder.record(player, episodes, noise, only_successes), episodes, quiet)
        what = f"{player.name} on {config.env}" + f", with noise {noise:g}" * bool(noise)
        write_dataset(folder, noted(recorded), env, f"Episodes of {what}.")
    kept = f" They are the successes among {recorder.played:,}." * only_successes
    return (
        f"{episodes:,} episodes of {what}: {sum(steps):,} steps, mean return {np.mean(returns):.4g}.{kept}\n"
        f"Data set: {folder}"
    )
