"""Trains an algorithm from the words of a command line."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from common.config._values import bare_type, field_types

from ..loading.algorithm import find_algorithm
from ..plots.painter import Painter
from ..process import importing
from ..settings.flags import read_env_args, training_parser


def train_from_words(name: str | Path, words: Sequence[str], prog: str) -> None:
    algorithm = find_algorithm(name)
    flags = training_parser(algorithm, prog).read(words)
    out, file, quiet, tensorboard = (
        flags.pop(key, None) for key in ("out", "config", "quiet", "tensorboard")
    )
    kinds = field_types(algorithm.config_class)
    flags |= {name: read_env_args(pairs) for name, pairs in flags.items() if bare_type(kinds[name]) is dict}

    with closing(Painter(second_process=True)) as painter:
        with importing():  # Only now, so that --help does not wait for Gymnasium.
            from ..settings.layers import resolve
            from .printing import print_result
            from .runner import start
            from .session import Display

        print_result(
            start(resolve(algorithm, flags, file), Display(quiet, tensorboard, painter=painter), out)
        )
