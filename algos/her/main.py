"""HER's loop: DQN's, but an episode is stored at its end, when it is known what it reached."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent, Step


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode, and learns on the way. At its end it stores the steps, with hindsight."""
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    state, _ = env.reset()
    episode = []
    done = False
    while not done:
        epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
        action = agent.explore(state, epsilon)
        next_state, reward, terminated, truncated, info = env.step(action)
        done = terminated or truncated
        episode.append(Step(state, action, reward, next_state, terminated, info))
        state = next_state

        ready = progress.steps >= config.learning_starts and len(agent.replay) > 0
        if ready and progress.steps % config.train_every == 0:
            for _ in range(config.gradient_steps):
                progress.log(loss=agent.learn())
        if progress.steps % config.target_every == 0:
            agent.update_target()
    if config.hindsight:
        agent.goals.observe(episode)  # Checks compute_reward, and notes whether goals end episodes.
    agent.remember(episode)
    progress.log(epsilon=epsilon, lr=agent.optimizer.lr)
