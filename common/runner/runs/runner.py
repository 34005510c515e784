"""Starts and resumes runs. All that can be refused is refused here, before anything is written."""

from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from common._messages import warn
from common.config import LanguageConfig, RunConfig
from common.env import Env
from common.errors import RunError, UsageError

from ..folder.computer import changes_since
from ..folder.record import make_record
from ..folder.run_folder import check_unused, create
from ..kinds.preferences import pinned
from ..kinds.recorded import describe, has_changed, open_teacher
from ..loading.algorithm import Algorithm, algorithm_of
from ..loading.environment import EnvFactory
from ..loading.functions import refuse_blanks
from ..loading.time_limit import time_limits
from ..loading.wrappers import changes_nothing, layers
from ..storage.records import to_json
from ..training.agent import make_agent, model_of
from ..training.live import check_tensorboard
from ..training.opening import open_env
from ..training.trainer import Trainer
from .run import Run
from .session import Display, Session, why_not_resumable
from .stored import StoredRun


def prepare(
    algorithm: Algorithm, config: RunConfig, factory: EnvFactory | None, stack: ExitStack, quiet: bool = True
) -> Trainer:
    """Everything that can refuse a request, before any folder is made."""
    env, limit_is_ours = open_env(config, describe(config, factory))
    stack.enter_context(closing(env))
    if factory and config.env.endswith("<lambda>"):  # Named after what it makes.
        made = env.raw.unwrapped
        name = made.spec.id if made.spec else type(made).__name__
        config = replace(config, env=config.env.replace("<lambda>", name))
        env.config = replace(env.config, env=config.env)
    if limit_is_ours:
        warn(f"{config.env} has no time limit, so it gets {env.time_limit:,} steps (--max-episode-steps).")
    limits = [layer._max_episode_steps for layer in time_limits(env.raw)]
    if config.max_episode_steps is None and limits and limits[0] > env.time_limit:
        warn(
            f"An inner TimeLimit of {env.time_limit:,} steps ends each episode before the outer one of "
            f"{limits[0]:,}. --max-episode-steps replaces both."
        )
    _refuse_wrappers(algorithm, env)
    config = pinned(replace(config, max_episode_steps=env.time_limit))
    agent = make_agent(config, env)
    trainer = stack.enter_context(
        closing(Trainer(config, env, agent, teacher=open_teacher(config, env, quiet)))
    )
    trainer.try_environment()
    model_of(trainer.agent)
    return trainer


def _refuse_wrappers(algorithm: Algorithm, env: Env) -> None:
    """Those with which a new run would give a wrong result."""
    if unstorable := env.tracker.statistics.unstorable:
        raise UsageError(
            f"The statistics of {unstorable[0]} cannot be stored, so the saved model would be of no use. "
            "Keep them in a gymnasium.wrappers.utils.RunningMeanStd."
        )
    changing = [type(layer).__name__ for layer in layers(env.raw) if not changes_nothing(layer)]
    if changing and algorithm.spaces.needs_model:
        raise UsageError(
            f"{algorithm.name} plans with the environment's model, `P`, which knows nothing of the wrapper "
            f"{changing[-1]}. Leave the wrapper out, or make its change in `P`."
        )


def start(
    algorithm: Algorithm,
    config: RunConfig,
    factory: EnvFactory | None,
    display: Display,
    out: str | Path | None = None,
    save: bool = True,
) -> Run:
    refuse_blanks(algorithm.name, algorithm.sources)
    out = None if out is None else Path(out).expanduser()
    if not save and (out or display.tensorboard):
        raise UsageError("save=False writes nothing, so it cannot go with out or tensorboard.")
    if out:
        check_unused(out)
    if display.tensorboard:
        check_tensorboard()
    with ExitStack() as stack:
        trainer = prepare(algorithm, config, factory, stack, display.quiet)
        record = make_record(algorithm, trainer.config, trainer.env)
        if trainer.teacher.record:
            record["learned_from"] = trainer.teacher.record
        folder = None
        if save:
            to_json(record)  # It refuses what config.json cannot hold.
            folder = create(out, trainer.config.env, algorithm.name, config.seed)
            stack.enter_context(folder.locked())
            check_unused(folder.path)  # Another process may have been quicker.
            try:
                folder.write_record(record)
            except OSError as error:
                raise RunError(f"Cannot write {folder.config}: {error.strerror}.") from None
        return Session(trainer, record, folder, display).run()


def resume(stored: StoredRun, display: Display, steps: int | None = None) -> Run | None:
    """Finishes a run, or trains it on to that many steps or updates. None if nothing is left to do."""
    folder, config, record = stored.folder, stored.config, dict(stored.record)
    clock = algorithm_of(config).budget
    if display.tensorboard:
        check_tensorboard()
    with ExitStack() as stack:
        stack.enter_context(folder.locked())
        folder.clear_leftovers()
        summary = folder.read_summary()
        if summary and steps is None:
            return None
        checkpoint = folder.load_checkpoint(lazily="agent") if summary or folder.checkpoint.exists() else None
        if checkpoint and checkpoint["unsupported"]:
            raise UsageError(f"{folder.path} cannot be resumed: {why_not_resumable(checkpoint)}")
        if steps is not None and steps != (before := getattr(config, clock)):
            record["first_budget"] = record.get("first_budget") or {
                clock: before,
                "episodes": config.episodes,
            }
            done = checkpoint["steps"] if checkpoint else 0
            budget: dict[str, Any] = {clock: steps, "episodes": None}
            config = replace(config, **budget)
            if steps <= (least := max(done, before or 0)):
                raise UsageError(f"--{clock} is the whole budget, so it must be above this run's {least:,}.")
            record |= budget
        elif summary:
            return None
        if checkpoint is None:
            warn(f"{folder.path} has no checkpoint, so it starts from step 0.")

        env = stack.enter_context(closing(Env(config, describe(config, stored.factory))))
        if changes := changes_since(record, config, env):
            warn(f"The resume is not exact: the run now has {', '.join(changes)}.")
        teacher = open_teacher(config, env, display.quiet)
        if other_data := has_changed(record.get("learned_from"), teacher.record):
            warn(f"Since {folder.path} was trained, its data or expert has changed. The resume is not exact.")
        if teacher.record:
            places = {name: getattr(config, name) for name in ("dataset", "expert") if name in record}
            record |= places | {"learned_from": teacher.record}
        if "model" in record and isinstance(config, LanguageConfig):
            record |= {"model": config.model, "revision": config.revision}
        if stored.changed or other_data:  # Neither the old run nor a new one: a comparison must set it apart.
            record["code_hash"] = record["code_hash"].partition("+")[0] + "+edited"
        trainer = stack.enter_context(
            closing(Trainer(config, env, make_agent(config, env), record.get("first_budget"), teacher))
        )
        return Session(trainer, record, folder, display).run(checkpoint, rewrite_record=True)
