"""The laws of any script with networks: shapes, backward passes, optimizers and target networks."""

import ast
from collections import Counter
from typing import Any

import numpy as np

from .findings import Miscalculated, Place, Untested, Wrong
from .log import Value
from .networks import Change, Networks
from .tracking import Tracker

_OFTEN = 20


def shapes(networks: Networks, tracker: Tracker) -> None:
    least = max(3, *networks.sizes)
    own_functions = {each.name for each in ast.walk(tracker.log.tree) if isinstance(each, ast.FunctionDef)}
    for value in (each for each in tracker.log.values if each.site.called not in own_functions):
        if (
            value.shape == ()
            and value.gradients
            and "loss" in value.site.called.lower() + value.site.place.code
            and value.site.called
        ):
            sides = [each for each in value.operands if len(each.shape) >= 2]
            sizes = [np.prod(each.shape) for each in sides]
            if (
                len(sides) == 2
                and sides[0].shape[0] == sides[1].shape[0] == min(sizes) < max(sizes)
                and "entropy" not in value.site.called
            ):
                wide = sides[int(np.argmax(sizes))]
                text = (
                    f"The loss compares tensors of the shapes {sides[0].shape} and {sides[1].shape}, which "
                    "are then broadcast. Both need one number for each sample."
                )
                raise Wrong(text, tracker.birth(wide.numbers[:3]) or value.site.place)
        own = [each for each in value.operands if each.shape and each.shape[0] > least]
        if len(own) == 2 and sorted(each.shape[1:] for each in own) == [(), (1,)] and _broadcasts(value, own):
            size = own[0].shape[0]
            raise Miscalculated(
                f"A tensor of shape {own[0].shape} meets one of shape {own[1].shape}, which broadcasts to "
                f"({size}, {size}). Every sample is then paired with every other.",
                value.site.place,
            )


def _broadcasts(value: Value, pair: list[Value]) -> bool:
    size = pair[0].shape[0]
    if pair[1].shape[0] != size or all((each.numbers % 1 == 0).all() for each in pair):
        return False
    is_loss = value.shape == () and value.gradients is not None and value.site.called != ""
    return is_loss or (value.shape == (size, size) and value.site.operator is not ast.Div)


def gradients(networks: Networks, tracker: Tracker, finished: bool) -> None:
    """`finished` says whether the script has had every chance to take a step."""
    updates, backwards = networks.updates, networks.backwards
    for optimizer in networks.optimizers:
        own = [each for each in updates if each.optimizer is optimizer]
        if len(own) >= 3 and not any(each.has_gradient for each in own):
            raise Wrong(
                "This optimizer never has a gradient when it steps. It needs zero_grad(), then backward() "
                "of a loss that its network is part of, then step(). A loss that is always 0 gives none "
                "either.",
                *(
                    (own[0].place, "It steps at")
                    if any(each.reached & _layers(networks, optimizer) for each in backwards)
                    or not any(each.reached for each in backwards)
                    else (networks.optimizers[optimizer], "It is made at")
                ),
            )
        stale = [each for each in own if each.stale]
        if len(stale) >= max(2, len(own) / 2):
            backward = next(each for each in reversed(backwards) if each.time < stale[0].time)
            raise Miscalculated(
                "Gradients pile up from update to update: this optimizer's zero_grad() is missing before "
                "backward().",
                tracker.text.beside(backward.place, range(-2, 0), "zero_grad"),
                "The update begins at",
            )
    for optimizer, place in networks.optimizers.items():
        layers = _layers(networks, optimizer)
        reaching = [each for each in backwards if each.reached & layers]
        if len(reaching) >= _OFTEN and finished and not any(map(networks.has_learned, layers)):
            places = Counter(each.place for each in reaching if not each.trained)
            raise Miscalculated(
                f"An optimizer never takes a step, though its network got a gradient {len(reaching):,} "
                "times. Its step() is missing after backward().",
                *(
                    (
                        tracker.text.beside(
                            places.most_common(1)[0][0],
                            range(1, 4),
                            "zero_grad",
                            "clip_grad_norm_",
                            "clip_grad_value_",
                        ),
                        "The update ends at",
                    )
                    if places
                    else (place, "It is made at")
                ),
            )
    if not backwards and len(networks.world.steps) > 100 and (function := tracker.text.uncalled_update()):
        raise Wrong(
            "It never learns, because no line calls the function that holds its update.",
            function,
            "That function is at",
        )
    if not updates:
        raise Untested("No optimizer took a step.")
    if len(backwards) >= _OFTEN and finished:
        for place, count in Counter(each.place for each in backwards if each.reached).items():
            there = [each for each in backwards if each.place == place]
            by_hand = {each.layer for each in networks.changes if not networks.stepped[each.layer]} & there[
                -1
            ].reached
            if count >= _OFTEN // 2 and not by_hand and not any(each.trained for each in there):
                raise Wrong(
                    "No optimizer uses the gradient of this backward pass: the network that it reaches is "
                    "in none, or zero_grad() comes before step().",
                    place,
                    "The backward pass is at",
                )


def _layers(networks: Networks, optimizer: Any) -> set[Any]:
    known = {id(each) for group in optimizer.param_groups for each in group["params"]}
    return {layer for layer in networks.layers if id(layer.weight) in known}


def target_networks(networks: Networks, tracker: Tracker, may_yet_copy: bool) -> str | None:
    used = {each.network for each in networks.passes if len(each.states) > len(networks.world.moved)}
    frozen = [layer for layer in used if not networks.stepped[layer] and any(_twins(networks, layer))]
    for change in networks.changes:
        others = [
            layer
            for layer in change.weights
            if not networks.stepped[layer]
            and np.array_equal(change.weights[layer], change.weights[change.layer])
        ]
        if (
            networks.stepped[change.layer]
            and others
            and not any(each.layer in others for each in networks.changes)
        ):
            raise Wrong(
                "The target network is copied into the learning one, which undoes its updates. The copy "
                "must go the other way.",
                _copy_place(change, tracker),
                "The copy is at",
            )
    found = None
    for layer in frozen:
        changes = [each for each in networks.changes if each.layer is layer]
        if not changes and may_yet_copy:
            raise Untested("The target network was not updated in the time that the check has.")
        if not changes:
            call = next(each.place for each in reversed(networks.passes) if each.network is layer)
            raise Wrong(
                "A target network is never updated, so its values stay those of an untrained network.",
                _idle_copy(networks, tracker) or call,
                "See",
            )
        for change in (*changes[:2], changes[-1]):
            found = _follows(change, list(_twins(networks, layer)), tracker, change is changes[-1])
    return found


def _twins(networks: Networks, layer: Any) -> list[Any]:
    return [
        each for each in networks.layers if networks.stepped[each] and each.weight.shape == layer.weight.shape
    ]


def _follows(change: Change, twins: list[Any], tracker: Tracker, late: bool) -> str:
    """Early on, the two networks may be too near for τ to be read."""
    old, new = change.old, change.weights[change.layer]
    if not np.isfinite(new).all():
        raise Wrong(
            "The update of the target network gives weights that are not finite.",
            _copy_place(change, tracker),
        )
    fits = []
    for twin in (each for each in twins if each in change.weights):
        gap = change.weights[twin] - old
        tau = float(gap @ (new - old) / max(gap @ gap, 1e-30))
        fits.append((abs(new - old - tau * gap).max() - 0.05 * abs(new - old).max(), tau))
    miss, tau = min(fits)
    rounding = 4e-7 * abs(old).max()
    if miss > rounding or (late and (not 0 < tau < 1.001 or 0.9 < tau < 0.9999)):
        share = "" if miss > rounding else f" Here τ is {tau:.4g}."
        raise Wrong(
            "The target network does not follow the learning one. Its update must be a copy, or θ′ ← τ·θ + "
            f"(1 − τ)·θ′ with a small τ.{share}",
            _copy_place(change, tracker),
        )
    return "a copy" if tau > 0.9999 else f"a soft update, with τ = {tau:.2g}"


def _copy_place(change: Change, tracker: Tracker) -> Place | None:
    """The first line that computes the new weights, or else the last that copied any."""
    new = change.weights[change.layer].astype(np.float32)
    values = tracker.log.between(change.since, change.time + 1)
    made = (
        each
        for each in values
        if each.site.operator and np.array_equal(np.float32(each.numbers[: len(new)]), new)
    )
    copies = [
        site
        for site in tracker.log.sites
        if site.runs and site.called in ("load_state_dict", "copy_", "lerp_", "add_", "mul_")
    ]
    return next(
        (each.site.place for each in made),
        max(copies, key=lambda site: (site.runs, site.place.line)).place if copies else None,
    )


def _idle_copy(networks: Networks, tracker: Tracker) -> Place | None:
    """A line that copies or reads weights again and again, and changes none."""
    names = ("load_state_dict", "copy_", "state_dict", "parameters")
    busy = [
        site for site in tracker.log.sites if site.called in names and site.last > networks.updates[0].time
    ]
    copies = {site.place for site in busy if site.called in names[:2]} or {
        site.place for site in busy[-1:] if site.called == "state_dict"
    }
    return copies.pop() if len(copies) == 1 and not networks.changes else None
