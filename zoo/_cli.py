"""The `zoo` command. It finds its subcommands as the files of `_commands`."""

import importlib
import pkgutil
import sys
from collections.abc import Sequence
from types import ModuleType

from common.errors import UsageError
from common.runner import Parser, claim_process, did_you_mean, exit_status

from . import _commands


def main(words: Sequence[str] | None = None) -> int:
    if words is None:
        claim_process()
    return exit_status(lambda: _run(list(sys.argv[1:] if words is None else words)))


def _run(words: list[str]) -> int | None:
    name, *rest = words or ["--help"]
    names = [each.name for each in pkgutil.iter_modules(_commands.__path__) if not each.name.startswith("_")]
    if name in ("-h", "--help", "help"):
        lines = [f"  {each:<10} {_command(each).__doc__}" for each in names]
        print("usage: zoo COMMAND [flags]\n", *lines, "\n`zoo COMMAND --help` says more.", sep="\n")
        return 0
    if name == "--version":
        from importlib.metadata import version

        print(f"Study Zoo {version('rl-study-zoo')}")
        return 0
    if name not in names:
        raise UsageError(f"There is no command {name}. {did_you_mean(name, names)}")
    command = _command(name)
    parser = Parser(prog=f"zoo {name}", description=command.__doc__)
    if hasattr(command, "main"):
        return command.main(rest, parser)
    command.add_flags(parser)
    return command.run(**parser.read(rest))


def _command(name: str) -> ModuleType:
    return importlib.import_module(f"{_commands.__name__}.{name}")
