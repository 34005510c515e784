"""SARSA finds the safe path along the cliff."""

import random

import gymnasium as gym

alpha = 0.3  # choice
gamma = 0.99  # choice
n_episodes = 500  # choice
print_interval = 50  # choice

env = gym.make("CliffWalking-v1", max_episode_steps=500)
actions = range(env.action_space.n)
Q = {(s, a): 0.0 for s in range(env.observation_space.n) for a in actions}  # choice


def pi(s, eps):
    if random.random() < eps:
        return random.choice(actions)
    return max(actions, key=lambda a: Q[s, a])


def main():
    score = 0.0  # choice
    for n_epi in range(1, n_episodes + 1):  # choice
        eps = max(0.01, 0.2 - 0.0005 * n_epi)  # choice
        s, _ = env.reset()
        a = pi(s, eps)
        done = truncated = False

        while not (done or truncated):
            s_prime, r, done, truncated, _ = env.step(a)
            a_prime = pi(s_prime, eps)
            target = r if done else r + gamma * Q[s_prime, a_prime]
            Q[s, a] = (1 - alpha) * Q[s, a] + alpha * target
            s, a = s_prime, a_prime
            score += r  # choice

        if n_epi % print_interval == 0:  # all choice
            print(f"episode {n_epi}, avg score {score / print_interval:.1f}, eps {eps:.2f}")
            score = 0.0

    env.close()  # choice


if __name__ == "__main__":
    main()
