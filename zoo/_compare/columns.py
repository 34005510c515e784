"""`--column`, and the lines of the output that say which columns of each log were read."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from common.errors import UsageError
from common.runner import did_you_mean, read_pairs

from .._results.headings import NO_COLUMN, ROLES, column_flag, listed
from .._results.trace import Trace, View


def named_columns(column: Mapping[str, str | None] | Iterable[str] | str | None) -> dict[str, str]:
    """The heading for each role, from a dict or from words such as "reward=score"."""
    if isinstance(column, Mapping):
        named = {str(role): NO_COLUMN if name is None else str(name) for role, name in column.items()}
    else:
        words = column if isinstance(column, Iterable) and not isinstance(column, str) else [column]
        named = read_pairs([str(word) for word in words if word is not None], "--column")
    for role, name in named.items():
        if role not in ROLES:
            raise UsageError(f"--column has no role {role!r}. {did_you_mean(role, ROLES)}")
        if not name.strip():
            raise UsageError(f"--column {role}= needs a heading, or {NO_COLUMN} to ignore that role.")
    if {"reward", "step_reward"} <= named.keys():
        raise UsageError("--column takes reward or step_reward, but not both.")
    return named


def check_named_columns(view: View, traces: list[Trace], notes: list[str]) -> None:
    """A heading that no log has is probably a typing mistake."""
    for role, name in view.named.items():
        if name != NO_COLUMN and not any(role in trace.named_roles for trace in traces):
            names = dict.fromkeys(n for trace in traces for n in [*trace.headings.values(), *trace.scalars])
            left_out = [note for note in notes if note.startswith("Left out")]
            headings = [f"The headings are: {listed(list(names))}."] if names else []
            problem = f"{column_flag(role, name)}: no log that was read has such a column."
            raise UsageError(" ".join([problem, *headings, *left_out[:2]]))


def describe_columns(traces: list[Trace]) -> list[str]:
    """One line for all the logs that were read in the same way."""
    places = defaultdict(list)
    for trace in traces:
        if trace.headings:
            roles = [role for role in (*ROLES, "y") if role in trace.headings]
            text = ", ".join(f"{role}={' '.join(trace.headings[role].split())}" for role in roles)
            mean = " The reward is a running mean, not the reward of one episode."
            places[f"{text}.{mean if trace.averaged else ''}"].append(trace.place)
    return [
        f"Columns read from {first}{f' and {len(others):,} more' if others else ''}: {text}"
        for text, (first, *others) in places.items()
    ]
