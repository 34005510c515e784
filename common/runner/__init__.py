"""All of a run that is not the algorithm. No student needs to open it.

The names below are the one door through which `zoo` uses it. Each is imported when it is first used, so that
`zoo --help` starts at once.
"""

import ast
import functools
import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from common._messages import (
        command,
        did_you_mean,
        exit_status,
        flag,
        table_lines,
        warn,
        without_absolute_paths,
    )
    from common._seeding import Stream, advance, derive, seeded_globals
    from common.config._values import bare_type, convert, field_types
    from common.config._wrapper_spec import WrapperSpec
    from common.env._masks import call_with_mask, takes_mask

    from .data.episodes import Episode, as_data, from_rows
    from .data.experts import BY_NAME
    from .data.minari_files import require_minari, write_dataset
    from .data.recording import Recorder, refuse_statistics
    from .folder.episodes import EPISODE_COLUMNS, EPISODE_HEADER, read_episodes
    from .folder.numbers import looks_like_number
    from .folder.record import clock_of, in_effect, places
    from .folder.rewards import read_rewards
    from .folder.run_folder import RunFolder, check_unused, env_folder_name, exclusive, safe_name
    from .folder.sheet import MAX_BYTES, NO_TITLE, Sheet, key, read_sheet
    from .folder.tables import column, read_rows, write_table
    from .loading.algorithm import (
        BUNDLED,
        Algorithm,
        bundled_by_family,
        bundled_names,
        find_algorithm,
        load_algorithm,
    )
    from .loading.description import Description
    from .loading.environment import code_files, data_files, env_hash, split_name
    from .loading.functions import BLANK, Function, functions_of, refuse_blanks
    from .loading.project import project_of
    from .loading.source import digest, importing_from, read_package, without_comments
    from .plots.figures import COLOURS, Picture, new_figure, style
    from .plots.painter import Painter
    from .process import claim_process, usable_cores
    from .runs.command_line import train_from_words
    from .runs.experts import in_own_units, policy_of
    from .runs.report import point_to_diagnosis, print_result
    from .runs.results import Results
    from .runs.run import Run
    from .runs.runner import prepare, resume, start
    from .runs.session import Display
    from .runs.steps import make_agent, make_config, make_env, make_trainer, train
    from .runs.stored import as_run, load, open_run
    from .settings.flags import (
        Parser,
        add_display_flags,
        add_wrapper_flag,
        read_env_args,
        read_literal,
        read_pairs,
    )
    from .settings.layers import RECORD_KEYS, checked, resolve, stored_wrappers
    from .storage.files import replace_file, write_text
    from .storage.records import open_record, read_json, to_json
    from .storage.snapshot import restore_attributes, snapshot_attributes
    from .training.agent import language_model_of, model_of
    from .training.baseline import baseline_of, is_solved, no_better_than_random
    from .training.evaluation import evaluate_agent, play
    from .training.interrupts import deferred_interrupts
    from .training.live import counted, progress_bar
    from .training.opening import open_env
    from .training.request import Request
    from .training.trainer import EpisodeRow, Trainer
else:

    def __getattr__(name: str) -> Any:
        if name not in _homes():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_homes()[name], __name__), name)


@functools.cache
def _homes() -> dict[str, str]:
    """The module of each name, read from the imports above."""
    nodes = ast.walk(ast.parse(Path(__file__).read_bytes()))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    return {alias.name: "." * node.level + str(node.module) for node in imports for alias in node.names}
