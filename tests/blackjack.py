"""Blackjack by dynamic programming, with an infinite deck. A total counts each ace as 1."""

from functools import cache
from itertools import product

import numpy as np

CARDS = [*range(1, 11), 10, 10, 10]


def score(total, ace):
    return total + 10 if ace and total <= 11 else total


@cache
def sticking(mine, total, ace):
    """The mean result while the dealer draws."""
    if (his := score(total, ace)) >= 17:
        return 1 if his > 21 else np.sign(mine - his)
    return np.mean([sticking(mine, total + card, ace or card == 1) for card in CARDS])


@cache
def action_values(total, ace, shown, act=None):
    """Of sticking and of hitting, when `act` plays on, or else the best policy."""
    if total > 21:
        return -1, -1
    hitting = np.mean([value(total + card, ace or card == 1, shown, act) for card in CARDS])
    return sticking(score(total, ace), shown, shown == 1), hitting


def value(total, ace, shown, act=None, natural=False):
    values = action_values(total, ace, shown, act)
    if natural:  # It wins unless the dealer has one too.
        values = np.mean([{shown, hidden} != {1, 10} for hidden in CARDS]), values[1]
    if act is None or total > 21:
        return max(values)
    return values[act((score(total, ace), shown, int(ace and total <= 11)))]


def expected_return(act=None):
    deals = product(CARDS, repeat=3)
    return np.mean([value(a + b, 1 in (a, b), shown, act, {a, b} == {1, 10}) for a, b, shown in deals])
