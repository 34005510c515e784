"""What `python main.py` does."""

import sys
from pathlib import Path
from typing import NoReturn

from ._messages import exit_status
from .runner.process import claim_process
from .runner.runs.command_line import train_from_words


def launch(main_file: str) -> NoReturn:
    """Reads the flags, loads the folder of `main_file` as a package of its own, trains it and exits."""
    claim_process()
    folder = Path(main_file).resolve().parent
    sys.exit(exit_status(lambda: train_from_words(folder, sys.argv[1:], f"python {sys.argv[0]}")))
