"""The bandit's loop. On `zoo/Bandit-v0` an episode is one pull."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode, learns from each pull, and adds up the regret."""
    config = agent.config
    epsilon = config.epsilon_start
    if config.epsilon_end is not None:
        epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
    state, _ = env.reset()
    done = False
    while not done:
        arm = int(agent.explore(state, epsilon))
        next_state, reward, terminated, truncated, info = env.step(arm)
        agent.learn(state, arm, reward)
        if "regret" in info:  # Only the environment knows the true means. The agent never learns from this.
            agent.regret += info["regret"]
            progress.log(regret=agent.regret, best_arm=info["regret"] == 0)
        state, done = next_state, terminated or truncated
