"""Decides whether an algorithm fits an environment's spaces."""

from gymnasium import Env, spaces

from .._loading.algorithm import BUNDLED, Algorithm, bundled_names, find_algorithm
from ..config import Spaces
from ..errors import UsageError
from ._actions import Decoder, action_decoder
from ._observations import Encoder, Report, dict_encoder, index_encoder, vector_encoder

_ACTIONS = {"discrete": "discrete", "continuous": "continuous", "unbounded": "continuous without bounds"}


def adapt(
    algorithm: Algorithm, env: Env, env_name: str, bins: int | None, report: Report
) -> tuple[Encoder, Decoder]:
    """The translations between the two, or a refusal that names the algorithms that do fit."""
    try:
        return _adapt(algorithm.spaces, env, bins, report)
    except UsageError as reason:
        others = [name for name in bundled_names() if _fits(find_algorithm(BUNDLED / name), env)]
        way_out = f" These algorithms fit it: {', '.join(others)}." if others else ""
        raise UsageError(f"{algorithm.name} does not fit {env_name}: {reason}{way_out}") from None


def _adapt(accepted: Spaces, env: Env, bins: int | None, report: Report) -> tuple[Encoder, Decoder]:
    decoder = action_decoder(env.action_space)
    if decoder.kind not in accepted.actions:
        needed = " or ".join(_ACTIONS[kind] for kind in accepted.actions if kind != "unbounded")
        bounds = " within finite bounds" if "continuous" in accepted.actions else ""
        raise UsageError(f"its actions are {_ACTIONS[decoder.kind]}, and must be {needed}{bounds}.")
    if accepted.needs_model and not hasattr(env.unwrapped, "P"):
        hint = " Add --env-args observe_visit=True." if hasattr(env.unwrapped, "exact_model") else ""
        raise UsageError(f"it does not offer its exact model as `P`.{hint}")
    space = env.observation_space
    if accepted.observations == "index" or (
        accepted.observations == "any" and isinstance(space, spaces.Discrete)
    ):
        return index_encoder(space, bins, report), decoder
    return (dict_encoder if accepted.observations == "dict" else vector_encoder)(space, report), decoder


def _fits(algorithm: Algorithm, env: Env) -> bool:
    try:
        _adapt(algorithm.spaces, env, None, lambda _: None)
    except UsageError:
        return False
    return True
