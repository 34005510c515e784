"""RND's loop: DQN's, and the predictor learns from the states of each episode."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode as DQN does, and then fits the predictor to the states that it visited."""
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    state, _ = env.reset()
    visited = []
    done = False
    while not done:
        epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
        action = agent.explore(state, epsilon)
        next_state, reward, terminated, truncated, _ = env.step(action)
        done = terminated or truncated
        agent.replay.add(state, action, reward, next_state, terminated)
        visited.append(next_state)
        state = next_state

        if progress.steps >= config.learning_starts and progress.steps % config.train_every == 0:
            for _ in range(config.gradient_steps):
                progress.log(**agent.learn())
        if progress.steps % config.target_every == 0:
            agent.update_target()
    progress.log(predictor_loss=agent.fit_predictor(visited), epsilon=epsilon, lr=agent.optimizer.lr)
