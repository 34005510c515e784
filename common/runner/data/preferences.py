"""Reads a JSON Lines file of preferences, in the forms that TRL's DPOTrainer takes."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from common.errors import UsageError
from envs._errors import BadInput
from envs._text import read_text

MAX_BYTES = 200_000_000
_FORM = 'Each line must be one object: {"prompt": "…", "chosen": "…", "rejected": "…"}'
_OTHER_NAMES = ("question", "instruction", "input", "query", "conversations")  # Of the prompt.
_ROLES = ("system", "developer", "user", "assistant", "tool")

Messages = list[dict[str, Any]]


class Texts(NamedTuple):
    prompt: str
    chosen: str
    rejected: str
    implicit: bool = False  # The prompt is only what both answers begin with.


class Conversation(NamedTuple):
    prompt: Messages
    chosen: Messages
    rejected: Messages
    options: dict[str, Any]  # For the chat template.


Row = Texts | Conversation


def read_pairs(path: str | Path) -> dict[int, Row]:
    """By the number of their line. Blank lines, and keys that TRL does not read either, are passed over."""
    try:
        lines = read_text(path, MAX_BYTES).split("\n")
    except BadInput as error:
        raise UsageError(str(error)) from None
    rows = {}
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                rows[number] = _row(_object(line))
        except UsageError as error:
            raise UsageError(f"{path}, line {number:,}: {error}") from None
    if not rows:
        raise UsageError(f"{path} holds no preferences.")
    forms = {row.implicit: number for number, row in reversed(rows.items()) if isinstance(row, Texts)}
    if len(forms) > 1:
        raise UsageError(
            f'{path}, line {forms[True]:,}: there is no "prompt", and line {forms[False]:,} has one. Give '
            "one in every line, or in none."
        )
    return rows


def holds_conversations(path: str | Path) -> bool:
    return any(isinstance(row, Conversation) for row in read_pairs(path).values())


def pairs_hash(pairs: Iterable[tuple]) -> str:
    parts = [pair if isinstance(pair, Conversation) else pair[:3] for pair in pairs]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def _object(line: str) -> dict[str, Any]:
    """Without its nulls, which a table writes into the columns that a row does not have."""
    try:
        content = json.loads(line)
        json.dumps(content, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise UsageError("it holds half of a character, as from a text that was cut.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"this is not JSON ({getattr(error, 'msg', 'too large')}). {_FORM}") from None
    if not isinstance(content, dict):
        raise UsageError(f"this is not an object. {_FORM}")
    return {key: value for key, value in content.items() if value is not None}


def _row(content: dict[str, Any]) -> Row:
    if "chosen" not in content and {"completion", "label"} <= content.keys():
        raise UsageError(
            'this is an unpaired preference, with a "completion" and a "label". DPO compares two answers to '
            f"one prompt, so pair a good completion with a bad one. {_FORM}"
        )
    for key in ("chosen", "rejected"):
        if key not in content:
            raise UsageError(f'there is no "{key}". {_FORM}')
    if content.get("images") or content.get("image"):
        raise UsageError("it has an image, and the zoo's language models read only text.")
    parts = {key: content[key] for key in ("prompt", "chosen", "rejected") if key in content}
    if all(isinstance(part, str) for part in parts.values()):
        return Texts(**parts) if "prompt" in parts else _implicit_texts(content)
    return _conversation(content)


def _implicit_texts(content: dict[str, Any]) -> Texts:
    chosen, rejected = content["chosen"], content["rejected"]
    for name in _OTHER_NAMES:
        if content.get(name) and not chosen.startswith(str(content[name])):
            raise UsageError(f'there is no "prompt". If "{name}" holds it, rename that key.')
    end = len(chosen[: _prompt_length(chosen, rejected)].removesuffix(" "))  # A space goes with its word.
    if not end and chosen != rejected:
        raise UsageError(f'there is no "prompt", and the two answers do not begin with the same one. {_FORM}')
    return Texts(chosen[:end], chosen[end:], rejected[end:], implicit=True)


def _conversation(content: dict[str, Any]) -> Conversation:
    chosen, rejected = (_messages(content, key, "assistant") for key in ("chosen", "rejected"))
    prompt = _messages(content, "prompt", "user") if "prompt" in content else []
    # Many data sets have a "prompt", and yet repeat it at the start of both answers.
    repeated = chosen[: len(prompt)] == prompt == rejected[: len(prompt)]
    if repeated or (isinstance(content["prompt"], str) and chosen[0]["role"] != "assistant"):
        end = _prompt_length(chosen, rejected)
        prompt, chosen, rejected = chosen[:end], chosen[end:], rejected[end:]
    if not prompt or not chosen[0]["role"] == "assistant" == rejected[0]["role"]:
        raise UsageError('"chosen" and "rejected" must be messages of the assistant after the same "prompt".')
    return Conversation(prompt, chosen, rejected, _template_options(content))


def _prompt_length(chosen: str | Messages, rejected: str | Messages) -> int:
    """Of all that both begin with. Each keeps at least its last part as its answer."""
    last = max(min(len(chosen), len(rejected)) - 1, 0)
    return next((place for place in range(last) if chosen[place] != rejected[place]), last)


def _messages(content: dict[str, Any], key: str, role: str) -> Messages:
    """A plain text is one message in that role."""
    value = content[key]
    if isinstance(value, str):
        return [{"role": role, "content": value}]
    if not (isinstance(value, list) and value and all(map(_is_message, value))):
        raise UsageError(
            f'"{key}" is {json.dumps(value):.60}, and must be a text or a list of messages such as '
            f'{{"role": "{role}", "content": "…"}}.'
        )
    for message in value:
        if message["role"] not in _ROLES:  # Many templates would write it down as it is.
            raise UsageError(
                f'"{key}" has the role {message["role"]!r:.40}. Use one of: {", ".join(_ROLES)}.'
            )
    return value


def _is_message(value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("role"), str):
        return False
    return isinstance(value.get("content"), str) or bool(value.get("tool_calls"))


def _template_options(content: dict[str, Any]) -> dict[str, Any]:
    options, tools = content.get("chat_template_kwargs", {}), content.get("tools")
    if not isinstance(options, dict):
        raise UsageError('"chat_template_kwargs" must be an object.')
    if "chat_template" in options:
        raise UsageError("it brings a chat template, and the zoo uses only the model's own.")
    try:
        tools = json.loads(tools) if tools and isinstance(tools, str) else tools
    except (ValueError, RecursionError):
        raise UsageError('"tools" must be a list, or the JSON text of one.') from None
    return {"tools": tools or None} | options
