"""MBPO's loop: a real step, then several SAC updates, mostly on steps that the model has imagined."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode, with SAC updates after each step. Now and then it fits the model and imagines."""
    config = agent.config
    lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    agent.actor_optimizer.lr = agent.critic_optimizer.lr = lr
    state, _ = env.reset()
    done = False
    while not done:
        action = agent.explore(state, warming_up=progress.steps < config.learning_starts)
        next_state, reward, terminated, truncated, _ = env.step(action)
        agent.replay.add(state, action, reward, next_state, terminated)
        state, done = next_state, terminated or truncated

        since_start = progress.steps - config.learning_starts
        if since_start >= 0:
            if since_start % config.fit_every == 0:
                progress.log(model_loss=agent.fit_model())
                agent.imagine()
            for _ in range(config.gradient_steps):
                progress.log(**agent.learn(agent.mixed_batch()), lr=lr)
