"""Reads a formula off numbers: whether some are exactly a weighted sum of others, and with which weights."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

_ROUNDING, _FITTING_SHARE = 1e-3, 0.9


def exact_fit(result: np.ndarray, terms: Mapping[str, np.ndarray], spare: int = 3) -> dict[str, float] | None:
    """The weight of each term and of "constant", or None. A term that is unknown or constant gets 0."""
    rows = np.isfinite(result)
    known = {
        name: term for name, term in terms.items() if rows.any() and np.isfinite(term[rows]).mean() > 0.5
    }
    for term in known.values():
        rows &= np.isfinite(term)
    known = {name: term for name, term in known.items() if rows.any() and np.ptp(term[rows]) > 0}
    table, result = np.column_stack([*known.values(), np.ones(len(result))])[rows], result[rows]
    if len(np.unique(np.column_stack([table, result]), axis=0)) < table.shape[1] + spare:
        return None
    size = np.maximum(abs(table).max(1), 1)  # So that the rows of a run that diverges count alike.
    table, result = table / size[:, None], result / size
    allowed = _ROUNDING * np.median(abs(result - np.median(result))) + 1e-5 * abs(result) + 1e-12
    kept = np.ones(len(result), bool)
    for _ in range(4):
        weights = np.linalg.lstsq(table[kept], result[kept])[0]
        misses = abs(result - table @ weights)
        if (misses <= allowed).mean() >= (_FITTING_SHARE if len(result) > 30 else 1):
            return defaultdict(float, zip([*known, "constant"], weights.tolist(), strict=True))
        kept = misses <= np.quantile(misses, _FITTING_SHARE)
    return None


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Of their ranks, so a tanh or a scale changes nothing."""
    if len(one) < 3 or not (np.ptp(one) > 0 and np.ptp(other) > 0):
        return 0.0
    ranks = [np.unique(each, return_inverse=True)[1] for each in (one, other)]
    return float(np.ravel(np.corrcoef(ranks))[1])


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
