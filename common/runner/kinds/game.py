"""`train_update(game, agent, progress)`: the agent learns from the rules of a game."""

from common.env import Env

from ..loading.algorithm import Algorithm
from ..loading.description import Description
from ..training.kind import Kind, Loop


class SelfPlay(Kind):
    @staticmethod
    def takes(algorithm: Algorithm) -> bool:
        return algorithm.spaces.needs_game and algorithm.counts_updates

    def loop(self, env: Env, description: Description, quiet: bool) -> Loop:
        return Loop(env.game, ticks=1)


KIND = SelfPlay
