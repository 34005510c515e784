"""Decides from a log's headings which column holds what."""

import re
from dataclasses import dataclass, field

from common.errors import UsageError
from common.runner import NO_TITLE, Sheet, command, key, looks_like_number
from envs._text import UNREADABLE

from .trace import View

# The usual headings for each role, without case, spaces and punctuation. Earlier ones win.
_USUAL = {
    "reward": ("reward", "r", "rewards", "return", "episodereward", "episodereturn", "episodicreturn",
               "totalreward", "epreward", "epreturn", "returns"),
    "step_reward": (),  # The reward of one step. Only --column gives this role.
    "step": ("step", "globalstep", "totalsteps", "totaltimesteps", "timestep", "timestepstotal",
             "numtimesteps", "envsteps", "totalenvinteracts", "numenvstepssampledlifetime", "steps",
             "timesteps"),
    "length": ("length", "l", "episodelength", "episodiclength", "eplength", "eplen"),
    "seconds": ("seconds", "t", "timeelapsed", "timetotals"),
    "episode": ("episode", "episodes", "ep", "episodeid", "episodeindex", "episodenumber", "iepisode"),
    "algo": ("algo", "algorithm", "algoname", "method", "agent", "experiment", "expname"),
    "seed": ("seed", "randomseed", "runseed"),
    "run": ("run", "runid", "runname", "trial"),
    "env": ("env", "envname", "environment", "envid"),
}  # fmt: skip
# The running means of Stable-Baselines3, RLlib and Spinning Up, whose tables hold no episode's own reward.
_USUAL_MEANS = ("eprewmean", "episodereturnmean", "episoderewardmean", "averageepret")
ROLES = tuple(_USUAL)
NO_COLUMN = "none"  # --column step=none reads a log as if it had no step column.

_LIST = re.compile(r"\[[-+\d\s.,e]*\]")
_REWARD = re.compile(r"reward|\b(ep)?(rews?|rets?|returns?)\b")
_SCORE = re.compile(r"\bscores?\b")
_MEAN = re.compile(r"mean|avg|averag|smooth|moving|running|rolling|\b(ma|ema|ewma|sma|last \d+)\b")
_OTHER_STATISTIC = re.compile(r"\b(min|max|std|stddev|var|best|worst|loss|error|scale|threshold|coef)\b")
_EVALUATION = re.compile(r"\b(eval|evaluation|test|testing|val|validation)\b")
_NOT_A_REWARD = re.compile(
    r"\b(loss|entropy|len|lengths?|fps|kl|variance|eps|epsilon|lr|rate|alpha|gamma|time|timestamp|seconds"
    r"|steps?|timesteps|frames?|epochs?|iter|iterations?|updates?|index)\b"
)


class NoRewardColumn(UsageError):
    """The file is no log of rewards, as far as the zoo can tell."""


@dataclass
class Layout:
    """The columns of a log. A W&B export has one layout for each of its runs."""

    sheet: Sheet
    names: dict[int, str]  # The heading at each place, without a W&B run's name.
    run: str | None = None
    places: dict[str, int] = field(default_factory=dict)  # For `ROLES`, and "y" for what else is drawn.
    tag: str | None = None  # The scalar that a TensorBoard export holds, if its file name says so.

    @property
    def headings(self) -> dict[str, str]:
        return {role: self.names[place] for role, place in self.places.items()}

    @property
    def from_tensorboard(self) -> bool:
        return set(map(key, self.names.values())) == {"walltime", "step", "value"}

    @property
    def averaged(self) -> bool:
        return "reward" in self.places and _says(_MEAN, self.tag or self.headings["reward"])

    @property
    def steps_are_unclear(self) -> bool:
        """Scripts use the heading "steps" both for the total so far and for the length of an episode."""
        return key(self.headings.get("step", "")) in ("steps", "timesteps") and "length" not in self.places

    def matching(self, name: str) -> list[int]:
        """The closest matches: letter for letter, then in any spelling, then `loss` for `train/loss`."""
        return (
            [place for place, heading in self.names.items() if name in (heading, self.sheet.headings[place])]
            or [place for place, heading in self.names.items() if key(heading) == key(name)]
            or [place for place, heading in self.names.items() if _last_part(heading) == key(name)]
        )

    def assign(self, role: str, places: list[int]) -> None:
        if len(places) > 1:
            names = [self.names[place] for place in places]
            way = command("--y", names[0]) if role == "y" else column_flag(role, names[0])
            advice = f"Choose one, as in {way}" if len(set(names)) > 1 else "Give them different headings"
            what = "curve" if role == "y" else role
            raise UsageError(
                f"{self.sheet.path}: several columns could be the {what} ({listed(names)}). {advice}."
            )
        if places:
            self.places[role] = places[0]

    def free(self) -> dict[int, str]:
        return {place: name for place, name in self.names.items() if place not in self.places.values()}


def column_flag(role: str, heading: str) -> str:
    return command("--column", f"{role}={heading}")


def listed(names: list[str]) -> str:
    return ", ".join(" ".join(name.split())[:60] for name in names[:30]) + (", …" if len(names) > 30 else "")


def find_layouts(sheet: Sheet, view: View) -> list[Layout]:
    layouts = _by_wandb_run(sheet)
    for layout in layouts:
        _assign_roles(layout, view)
    if usable := [layout for layout in layouts if layout.places.keys() & {"reward", "step_reward", "y"}]:
        return usable
    raise _no_reward(layouts[0], view)


def _no_reward(layout: Layout, view: View) -> UsageError:
    path, names = layout.sheet.path, list(layout.names.values())
    if not names:
        return NoRewardColumn(f"{path} is empty.")
    if all(map(looks_like_number, names)):
        return UsageError(
            f"{path}: the header is missing, for the first row holds only numbers. Add a line above it that "
            "names the columns. For a Monitor file of Stable-Baselines3, that line is r,l,t."
        )
    if UNREADABLE in "".join(names):
        return NoRewardColumn(f"{path}: its headings are not UTF-8. Save the file as CSV UTF-8.")
    if layout.tag:
        return NoRewardColumn(
            f"{path} is TensorBoard's export of {layout.tag}, which is no reward. Draw it with "
            f"{command('--y', layout.tag)}, or read it as the reward with {column_flag('reward', 'Value')}."
        )
    if layout.from_tensorboard:
        return NoRewardColumn(
            f"{path} is an export from TensorBoard that does not say which scalar it holds. If that is the "
            f"reward, add {column_flag('reward', 'Value')}. Otherwise draw it with --y Value."
        )
    wanted = (view.named.get("reward"), view.named.get("step_reward"), view.y)
    asked = [name for name in wanted if name not in (None, NO_COLUMN)]
    return NoRewardColumn(
        f"{path} has no reward column{''.join(f' and no column {name}' for name in asked)}. "
        f"Its headings are: {listed(names)}. Name the reward with --column reward=NAME. {NO_TITLE}"
    )


def _by_wandb_run(sheet: Sheet) -> list[Layout]:
    """W&B heads a column with "RUN - METRIC", and adds two more that end in __MIN and __MAX."""
    # RLlib writes whole lists into cells, under headings such as hist_stats/episode_reward.
    lists = {place for row in sheet.rows[:1] for place, cell in enumerate(row) if _LIST.fullmatch(cell)}
    names = {place: heading for place, heading in enumerate(sheet.headings) if heading and place not in lists}
    if not any(
        name.endswith("__MIN") or (sheet.headings[0] == "Step" and _is_reward(name.partition(" - ")[2]))
        for name in names.values()
    ):
        return [Layout(sheet, names)]
    runs: dict[str, dict[int, str]] = {}
    for place, heading in names.items():
        run, _, metric = heading.rpartition(" - ")
        if not metric.endswith(("__MIN", "__MAX")) and metric != "_step":
            runs.setdefault(run, {})[place] = metric
    shared = runs.pop("", {})
    return [Layout(sheet, shared | own, run) for run, own in runs.items()] or [Layout(sheet, shared)]


def _assign_roles(layout: Layout, view: View) -> None:
    ignored = {role for role, name in view.named.items() if name == NO_COLUMN}
    for role, name in view.named.items():
        layout.assign(role, [] if role in ignored else layout.matching(name))
    for role, usual in _USUAL.items():
        if role != "reward" and role not in layout.places.keys() | ignored:
            layout.assign(role, _first_usual(layout.free(), usual))

    if layout.from_tensorboard and (tagged := re.search(r"(?:^|[-_])tag-(.+)", layout.sheet.path.stem)):
        layout.tag = tagged[1]
    if not (layout.places.keys() | ignored) & {"reward", "step_reward"}:
        _assign_reward(layout)

    if view.y:
        is_tag = layout.tag and key(layout.tag).endswith(key(view.y))
        layout.assign("y", layout.matching("Value" if is_tag else view.y))
    elif view.metric == "eval" and layout.tag:
        if "reward" in layout.places and _says(_EVALUATION, layout.tag):
            layout.places["y"] = layout.places["reward"]
    elif view.metric == "eval":
        evaluations = {place: name for place, name in layout.names.items() if _says(_EVALUATION, name)}
        layout.assign("y", _rewards(evaluations))


def _assign_reward(layout: Layout) -> None:
    if layout.tag:
        if _is_reward(layout.tag) or _says(_SCORE, layout.tag):
            layout.assign("reward", layout.matching("Value"))
        return
    free = layout.free()
    training = {place: name for place, name in free.items() if not _says(_EVALUATION, name)}
    layout.assign("reward", _rewards(training) or _rewards(free))
    if layout.averaged and not _first_usual(free, _USUAL_MEANS) and (unknown := _unknown_numbers(layout)):
        mean = layout.headings["reward"]
        raise UsageError(
            f"{layout.sheet.path}: {mean} is a running mean, and another column may hold each episode's own "
            f"reward ({listed(unknown)}). Choose with {column_flag('reward', unknown[0])} or "
            f"{column_flag('reward', mean)}."
        )


def _unknown_numbers(layout: Layout) -> list[str]:
    """The columns of numbers whose headings do not tell what they hold."""
    telling = (_NOT_A_REWARD, _MEAN, _OTHER_STATISTIC, _EVALUATION)
    return [
        name
        for place, name in layout.free().items()
        if not any(_says(pattern, name) for pattern in telling)
        and any(looks_like_number(cell) for row in layout.sheet.rows for cell in row[place : place + 1])
    ]


def _first_usual(names: dict[int, str], usual: tuple[str, ...]) -> list[int]:
    """A whole heading wins over the last part of one such as `time/total_timesteps`."""
    names = {place: name for place, name in names.items() if not _says(_EVALUATION, name)}
    for spelling in (key, _last_part):
        for word in usual:
            if places := [place for place, name in names.items() if spelling(name) == word]:
                return places
    return []


def _rewards(names: dict[int, str]) -> list[int]:
    """The best candidates for the reward. An episode's own reward wins over a running mean."""
    rewards = [place for place, name in names.items() if _is_reward(name)]
    scores = [
        place for place, name in names.items() if _says(_SCORE, name) and not _says(_OTHER_STATISTIC, name)
    ]
    return (
        _first_usual(names, _USUAL["reward"])
        or [place for place in rewards if not _says(_MEAN, names[place])]
        or _first_usual(names, ("score",))
        or [place for place in scores if not _says(_MEAN, names[place])]
        or _first_usual(names, _USUAL_MEANS)
        or rewards
        or scores
    )


def _is_reward(name: str) -> bool:
    return _says(_REWARD, name) and not _says(_OTHER_STATISTIC, name)


def _says(pattern: re.Pattern[str], heading: str) -> bool:
    """Searches the heading's words: those of `AverageEpRet100` are "average ep ret 100"."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", heading)
    return bool(pattern.search(" ".join(words).lower()))


def _last_part(heading: str) -> str:
    return key(heading.rpartition("/")[2])
