"""Describes all that a program may rely on: names, signatures, flags and environment ids.

`python -m tests.promises.surface` prints it as JSON. A release stores that as
tests/fixtures/releases/<commit>/surface.json.
"""

import argparse
import contextlib
import dataclasses
import importlib
import inspect
import io
import json
import re
from pathlib import Path
from unittest import mock

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

import algos
import envs  # noqa: F401  (registers the environments)
import zoo
from zoo._cli import main

ALGOS = sorted(path.parent.name for path in Path(algos.__file__).parent.glob("*/main.py"))
API_PAGE = Path(algos.__file__).parents[1] / "docs" / "api.md"


def _shown(default):
    return "a function" if inspect.isfunction(default) else repr(default)


def parameters(function):
    """[name, kind, default] for each parameter. The default is None where there is none."""
    return [
        [each.name, each.kind.name, None if each.default is each.empty else _shown(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def describe(name, value):
    """A function's parameters. For a class, its constructor's, and each public member that we define."""
    if inspect.isfunction(value):
        return {name: parameters(value)}
    found = {name: None}
    if not inspect.isclass(value) or issubclass(value, BaseException):
        return found
    ours = [each for each in value.__mro__ if each.__module__.split(".")[0] in ("common", "envs", "zoo")]
    if name not in MADE_BY_THE_ZOO:
        found[name] = parameters(value)
    for each in reversed(ours):
        for member in [*vars(each), *inspect.get_annotations(each)]:
            if not member.startswith("_"):
                attribute = getattr(value, member, None)
                found[f"{name}.{member}"] = parameters(attribute) if inspect.isfunction(attribute) else None
    return found


# Programs are handed these, and never call their constructors.
MADE_BY_THE_ZOO = ("zoo.Run", "zoo.Comparison", "zoo.Comparison.rows", "common.progress.Progress")


def names():
    modules = {
        name: importlib.import_module(name).__all__
        for name in ("zoo", "common.utils", "envs.robot", "envs.sim")
    }
    for module, cell in re.findall(r"^\| `(common\.\w+)` \| (.*)", API_PAGE.read_text(), re.MULTILINE):
        modules[module] = [
            name for name in re.findall(r"`(\w+)", cell) if hasattr(importlib.import_module(module), name)
        ]
    found = {}
    for module, listed in modules.items():
        for name in listed:
            found |= describe(f"{module}.{name}", getattr(importlib.import_module(module), name))
    (row,) = zoo.Comparison.__annotations__["rows"].__args__
    return found | {f"zoo.Comparison.rows.{field.name}": None for field in dataclasses.fields(row)}


def flags(*words):
    """For each flag of the command, how many values it takes, in argparse's notation."""
    with (
        mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help,
        contextlib.suppress(SystemExit),
    ):
        main([*words, "--help"])
    actions = print_help.call_args.args[0]._actions
    return {name: action.nargs for action in actions for name in action.option_strings}


def commands():
    with contextlib.redirect_stdout(io.StringIO()) as usage:
        main(["--help"])
    lines = [[name] for name in re.findall(r"^  (\w+) ", usage.getvalue(), re.MULTILINE)]
    return {" ".join(words): flags(*words) for words in [*lines, *(["train", algo] for algo in ALGOS)]}


def environments():
    return {
        spec.id: {
            "time_limit": spec.max_episode_steps,
            "arguments": parameters(load_env_creator(spec.entry_point)),
        }
        for spec in gym.registry.values()
        if spec.namespace == "zoo"
    }


def surface():
    return {"names": names(), "commands": commands(), "environments": environments()}


if __name__ == "__main__":
    sections = [
        f'"{title}": {{\n'
        + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in part.items())
        + "\n}"
        for title, part in surface().items()
    ]
    print("{" + ",\n".join(sections) + "}")
