"""`train_episode(env, agent, progress)`: the agent plays one episode at a time."""

from common.env import Env

from ..loading.algorithm import Algorithm
from ..loading.description import Description
from ..training.kind import Kind, Loop


class Episodes(Kind):
    rank = 0

    @staticmethod
    def takes(algorithm: Algorithm) -> bool:
        return not (algorithm.counts_updates or algorithm.plays_rollouts)

    def loop(self, env: Env, description: Description, quiet: bool) -> Loop:
        return Loop(env)


KIND = Episodes
