"""Plans once, then plays the plan. Its curve shows the best that a learner can reach."""

if __name__ == "__main__":  # Read the flags, load this folder as a package of its own, and train.
    try:
        from common.launch import launch
    except ModuleNotFoundError:
        raise SystemExit("Study Zoo is not installed. Run: pip install -r requirements.txt") from None
    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    state, _ = env.reset()
    if progress.steps == 0:
        progress.log(**agent.plan(env))
    done = False
    while not done:
        state, _, terminated, truncated, _ = env.step(agent.act(state, env.mask))
        done = terminated or truncated
