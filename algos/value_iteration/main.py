"""Plans once, then plays the plan. Its curve shows the best that a learner can reach."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode with the best actions. Before the first, it plans."""
    state, _ = env.reset()
    if progress.steps == 0:
        sweeps, change = agent.plan(env)
        progress.log(sweeps=sweeps, last_change=change)
    done = False
    while not done:
        state, _, terminated, truncated, _ = env.step(agent.act(state))
        done = terminated or truncated
