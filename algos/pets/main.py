"""PETS's loop: plan each action in the model, and fit the model to all real steps now and then."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode. On the way it stores each step, and now and then fits the model."""
    config = agent.config
    state, _ = env.reset()
    agent.reset()
    done = False
    while not done:
        action = agent.explore(state, warming_up=progress.steps < config.learning_starts)
        next_state, reward, terminated, truncated, _ = env.step(action)
        agent.replay.add(state, action, reward, next_state, terminated)
        state, done = next_state, terminated or truncated

        since_start = progress.steps - config.learning_starts
        if since_start >= 0 and since_start % config.fit_every == 0:
            progress.log(model_loss=agent.fit_model())
