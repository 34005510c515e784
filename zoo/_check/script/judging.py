"""Tells a watched script's family, and puts that family's laws to it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import acting
from .findings import FAMILIES, Differs, Finding, Remark, Verdict, Wrong
from .fitting import log_softmax
from .returns import Formula
from .tables import Table
from .tracking import Tracker
from .watching import Watch


class Judge:
    def __init__(self, watch: Watch, like: str | None) -> None:
        self.watch, self.like, self.tracker = watch, like, Tracker(watch.world)
        self.verdict = Verdict(ended_early=not (watch.had_enough or watch.ran_out or watch.error))
        self.formula: Formula | None = None

    def judge(self) -> Verdict:
        watch, world, verdict = self.watch, self.watch.world, self.verdict
        if error := watch.error:
            verdict.error = Finding(
                "running",
                "FAILED",
                f"{type(error).__name__}: {error}"[:300],
                watch.error_place,
                "It stops at",
            )
        if world.probes and world.pace:
            verdict.env = world.env.spec.id if world.env.spec else ""
            updates = len(watch.networks.updates) if watch.networks else len(watch.log.writes)
            verdict.watched = f"{len(world.steps):,} steps and {updates:,} updates"
            with np.errstate(all="ignore"):
                self._apply("episodes", partial(acting.episodes, world, self.tracker.text), silent=True)
                self._tables() if watch.tables else self._networks()
            self._apply("family", self._expect_family)
        elif not error:
            text = "It never calls gym.make, so the check cannot hand it a problem."
            verdict.findings.append(Finding("running", "untested", text, decisive=True))
        return verdict

    def _apply(self, name: str, law: Callable[[], Any], decisive: bool = False, silent: bool = False) -> None:
        """A law that gives None does not apply, unless it is `silent` about what it has found."""
        if self.verdict.fault:
            return
        try:
            found = law()
            if isinstance(found, Formula):
                self.formula = self.formula or found
                if found.remark:
                    found.remark.text = f"It is {found.text}. {found.remark.text}"
                    raise found.remark
            finding = Finding(name, "ok", getattr(found, "text", found) or "", decisive=decisive)
            self.verdict.findings += [finding] * bool(found or silent)
        except Remark as remark:
            if type(remark) is Wrong and (doubled := self.tracker.text.doubled_name()):
                remark.place, remark.seen = doubled, "One thing stands twice at"
            elif type(remark) is Wrong and (unfilled := self.tracker.text.unfilled_array()):
                remark.place, remark.seen = unfilled, "No line ever writes into the array from"
            self.verdict.findings.append(
                Finding(name, remark.result, remark.text, remark.place, remark.seen, decisive)
            )
        except Exception as error:  # A script may be built in ways that no law foresees.
            self.verdict.findings.append(
                Finding(name, "untested", f"The check cannot follow it ({error!r:.100}).", decisive=decisive)
            )

    def _expect_family(self) -> None:
        found, named = FAMILIES.get(self.verdict.family), FAMILIES.get(self.like or "")
        if (
            found
            and named
            and found != named
            and {self.like, self.verdict.family} != {"a2c", "policy_gradient"}
        ):
            remark = Wrong if {self.like, self.verdict.family} == {"q_learning", "sarsa"} else Differs
            target = f" Its target is {self.formula.text}." if self.formula else ""
            raise remark(f"It does what {found} does, and not what {named} does.{target}")

    def _tables(self) -> None:
        world, table = self.watch.world, Table(self.watch.world, self.tracker)
        self._apply("actions", table.expect_new_actions)
        self._apply("entries", table.entries, decisive=True)
        if self.verdict.is_conclusive:
            self._apply("return" if table.is_monte_carlo else "target", table.target, decisive=True)
            self._apply("exploration", lambda: acting.greedy(table.choices(), world.steps, self.watch.log))
            follows = self.formula and not self.formula.future.startswith("max")
            self.verdict.family = (
                "monte_carlo"
                if table.is_monte_carlo
                else "sarsa"
                if follows
                else "q_learning"
                if self.formula
                else ""
            )

    def _networks(self) -> None:
        from . import action_values, actors, advantages, policy_gradients, ppo, training
        from .policy import Policy

        watch, networks, tracker = self.watch, self.watch.networks, self.tracker
        self._apply("states", partial(acting.current_states, networks, tracker.text), silent=True)
        self._apply("shapes", partial(training.shapes, networks, tracker), silent=True)
        self._apply(
            "gradients",
            partial(training.gradients, networks, tracker, networks.has_played_on and not watch.error),
            decisive=True,
            silent=True,
        )
        if not networks.updates:
            return
        targets = partial(training.target_networks, networks, tracker, watch.may_yet_copy_weights)
        learning = [each.result for each in networks.passes if each.result and each.result.gradients]
        if any(each.action for each in networks.passes):
            self._apply("target networks", targets)
            self._apply("target", partial(action_values.critic_target, networks, tracker), decisive=True)
            if self.verdict.is_conclusive:
                self._apply("actor", partial(actors.actor_climbs, networks, tracker), decisive=True)
            self._apply("temperature", partial(actors.temperature, networks, tracker))
            twins = len(action_values.critic_lessons(networks)) > 1
            self.verdict.family = (
                "sac" if any(each.log_prob for each in networks.passes) else "td3" if twins else "ddpg"
            )
        elif learning and _are_action_values(learning[0]):
            self.verdict.family = "dqn"
            self._apply("target network", targets)
            self._apply("target", partial(action_values.dqn_target, networks, tracker), decisive=True)
            self._apply(
                "exploration",
                lambda: acting.greedy(acting.network_choices(networks), watch.world.steps, watch.log),
            )
        else:
            policy = Policy(networks, tracker)
            self._apply("learning", partial(policy_gradients.learns, policy), silent=True)
            self._apply("actions", partial(policy_gradients.played_actions, policy), decisive=True)
            self._apply("sampling", partial(acting.samples_its_policy, networks, tracker.text))
            self._apply("ratio", partial(ppo.ratio, policy))
            self._apply("clip", partial(ppo.clip, policy))
            self._apply("advantage", partial(advantages.advantage, policy), decisive=True)
            self._apply("critic", partial(advantages.value_target, policy))
            if policy.lessons:
                self.verdict.family = (
                    "ppo" if policy.reuses_rollouts else "a2c" if policy.critic else "policy_gradient"
                )


def _are_action_values(output: Any) -> bool:
    """The gradient of a policy's logits sums to 0 in each state."""
    rows = output.rows
    if np.allclose(rows.sum(1), 1) or np.allclose(rows, log_softmax(rows), atol=1e-5):
        return False
    gradient = next(iter(output.gradients.values())).reshape(rows.shape)
    return bool(abs(gradient.sum(1)).sum() > 1e-3 * abs(gradient).sum())
