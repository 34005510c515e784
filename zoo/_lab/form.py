"""The form of hyperparameters: its fields come from a `Config`, and its values are checked as flags are."""

import re
import typing
from dataclasses import dataclass
from typing import Any, Literal

from common.config import RunConfig
from common.errors import UsageError
from common.runner import Algorithm, bare_type, command, convert, field_comments, field_types, flag, resolve

from .catalogue import Catalogue

_NAME_FILES = ("dataset", "expert", "model", "revision")  # These would load what the command did not name.
_BUDGETS = ("steps", "episodes", "updates")
ANY = ""  # The key of a problem that belongs to no one field.


@dataclass(frozen=True)
class Field:
    name: str
    kind: Any
    help: str
    default: str

    @property
    def choices(self) -> list[str]:
        return list(map(str, typing.get_args(self.kind))) if typing.get_origin(self.kind) is Literal else []

    @property
    def is_switch(self) -> bool:
        return self.kind is bool


class Form:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.choose(catalogue.names[0])

    def choose(self, name: str, task: str | None = None) -> None:
        """All values go back to the preset's."""
        algorithm, tasks = self._catalogue.algorithm(name), self._catalogue.tasks(name)
        task = task if task in tasks else tasks[0]
        config = resolve(algorithm, {"env": task}).config
        kinds, comments = field_types(algorithm.config_class), field_comments(algorithm.config_class)
        budgets = [each for each in _BUDGETS if getattr(config, each, None) is not None]
        inherited = field_types(algorithm.config_class.__mro__[1])
        own = [
            each
            for each in sorted(kinds, key=inherited.__contains__)
            if each not in (*field_types(RunConfig), *_NAME_FILES, *_BUDGETS)
            and bare_type(kinds[each]) is not dict
        ]
        self.name, self.task, self.tasks, self.idea = name, task, tasks, algorithm.idea
        self.fields = [
            Field(each, kinds[each], comments.get(each, ""), _as_text(getattr(config, each)))
            for each in (*budgets, "seed", *own, "eval_episodes", "label")
        ]
        self.texts = {field.name: field.default for field in self.fields}

    def problems(self) -> dict[str, str]:
        """A message for each field whose value would be refused."""
        found = {}
        for field in self.fields:
            try:
                convert(field.name, field.kind, self.texts[field.name])
            except UsageError as error:
                found[field.name] = str(error).removeprefix(f"{flag(field.name)} ")
        if found:
            return found
        try:
            resolve(self._catalogue.algorithm(self.name), self.settings())
        except UsageError as error:
            named = re.findall(r"--[\w-]+", str(error))
            blamed = [name for name in (*self.changes(), *self.texts) if flag(name) in named]
            return {next(iter(blamed), ANY): str(error)}
        return {}

    def changes(self) -> dict[str, Any]:
        """The values that are not the preset's. Call it only without a field's problem."""
        values = {each.name: convert(each.name, each.kind, self.texts[each.name]) for each in self.fields}
        changed = {each.name for each in self.fields if _as_text(values[each.name]) != each.default}
        if changed & {*_BUDGETS}:  # One budget replaces all of the preset's.
            changed |= {*_BUDGETS}
        return {name: value for name, value in values.items() if name in changed}

    def settings(self) -> dict[str, Any]:
        return {"env": self.task} | self.changes()

    def command(self) -> str:
        return training_command(self._catalogue.algorithm(self.name), self.settings())


def training_command(algorithm: Algorithm, settings: dict[str, Any]) -> str:
    words = []
    for name, value in settings.items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        elif isinstance(value, tuple | list):
            words += [flag(name), *value]
        else:
            text = _as_text(value)
            words += [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
    return command("zoo", "train", algorithm.name if algorithm.bundled else algorithm.folder, *words)


def _as_text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return " ".join(map(str, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
