"""Hierarchical DQN's two loops: over goals, and over the steps towards each."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode, goal by goal. On the way it stores the steps and the goals, and learns."""
    config = agent.config
    epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
    meta_epsilon = progress.linear(
        config.meta_epsilon_start, config.meta_epsilon_end, config.meta_epsilon_fraction
    )
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    state, _ = env.reset()
    done = False
    while not done:
        goal = agent.explore_goal(state, meta_epsilon)
        first_state, goal_return, span, reached = state, 0.0, 0, False
        while not (done or reached or span == config.goal_steps):
            action = agent.explore(state, goal, epsilon)
            next_state, reward, terminated, truncated, _ = env.step(action)
            reached = agent.remember(state, goal, action, reward, next_state, terminated)
            goal_return += config.gamma**span * reward
            state, done, span = next_state, terminated or truncated, span + 1

            ready = progress.steps >= config.learning_starts and len(agent.meta_replay) > 0
            if ready and progress.steps % config.train_every == 0:
                for _ in range(config.gradient_steps):
                    progress.log(**agent.learn())
            if progress.steps % config.target_every == 0:
                agent.update_targets()
        # The meta-controller sees the whole span as one transition, with the environment's reward.
        agent.meta_replay.add(first_state, goal, goal_return, state, terminated, span)
        progress.log(goals_reached=reached)
    progress.log(epsilon=epsilon, meta_epsilon=meta_epsilon, lr=agent.optimizer.lr)
