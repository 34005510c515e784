"""C51's loop, which is DQN's."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode. On the way it stores each step, learns, and renews the target network."""
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    state, _ = env.reset()
    done = False
    while not done:
        epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
        action = agent.explore(state, epsilon)
        next_state, reward, terminated, truncated, _ = env.step(action)
        done = terminated or truncated
        agent.remember(state, action, reward, next_state, terminated, done)
        state = next_state

        ready = progress.steps >= config.learning_starts and len(agent.replay) > 0
        if ready and progress.steps % config.train_every == 0:
            for _ in range(config.gradient_steps):
                progress.log(loss=agent.learn())
        if progress.steps % config.target_every == 0:
            agent.update_target()
    progress.log(epsilon=epsilon, lr=agent.optimizer.lr)
