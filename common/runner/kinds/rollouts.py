"""`train_rollout(envs, agent, progress)`: the agent plays in `n_envs` parallel environments."""

from gymnasium.wrappers import OrderEnforcing

from common.env import Copies, Env
from common.env._batched import BatchedCopies
from envs.robot.batched import batch_maker

from ..loading.algorithm import Algorithm
from ..loading.description import Description
from ..training.kind import Kind, Loop


class Rollouts(Kind):
    rank = 0

    @staticmethod
    def takes(algorithm: Algorithm) -> bool:
        return algorithm.plays_rollouts

    def loop(self, env: Env, description: Description, quiet: bool) -> Loop:
        count = getattr(self.config, "n_envs", 1)
        # Any other wrapper is the user's, and the environment's own vector form would lack it.
        bare = env.raw.env if isinstance(env.raw, OrderEnforcing) else env.raw
        make_batch = batch_maker(bare)
        copies = BatchedCopies(env, count, make_batch) if make_batch else Copies(env, count)
        return Loop(copies, copies=copies)


KIND = Rollouts
