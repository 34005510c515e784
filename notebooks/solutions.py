"""One solution to each exercise, in the order of the notebooks. Try yours first."""

import numpy as np

# 1. Environments, returns and value iteration


def discounted_return(rewards, gamma):
    return sum(gamma**k * reward for k, reward in enumerate(rewards))


def action_value(outcomes, values, gamma):
    return sum(
        chance * (reward + (0 if terminated else gamma * values[next_state]))
        for chance, next_state, reward, terminated in outcomes
    )


# 2. Monte Carlo


def first_visits(states):
    return [t for t, state in enumerate(states) if state not in states[:t]]


def updated_mean(mean, count, sample):
    return mean + (sample - mean) / (count + 1)


# 3. Q-learning and SARSA


def epsilon_greedy_chances(values, epsilon):
    best = values == values.max()
    return epsilon / len(values) + (1 - epsilon) * best / best.sum()


def expected_sarsa_target(reward, next_values, chances, terminated, gamma):
    return reward if terminated else reward + gamma * chances @ next_values


# 4. DQN


def dqn_targets(rewards, next_q, terminated, gamma):
    return rewards + gamma * next_q.max(axis=1) * ~terminated


def double_dqn_values(network_q, target_q):
    return target_q[np.arange(len(target_q)), network_q.argmax(axis=1)]


# 5. Hierarchical DQN


def goal_target(rewards, next_value, gamma):
    return discounted_return(rewards, gamma) + gamma ** len(rewards) * next_value


def chance_of_visit(p):
    q = (1 - p) / p
    return 1 / sum(q**k for k in range(5))  # (q − 1)/(q⁵ − 1), in a form that also holds at q = 1.


# 6. Policy gradient


def rewards_to_go(rewards, gamma):
    return [discounted_return(rewards[t:], gamma) for t in range(len(rewards))]


def log_softmax_gradient(logits, action):
    return np.eye(len(logits))[action] - np.exp(logits) / np.exp(logits).sum()


# 7. PPO


def clipped_objective(ratio, advantage, clip):
    return min(ratio * advantage, np.clip(ratio, 1 - clip, 1 + clip) * advantage)


def lambda_advantages(td_errors, done, gamma, gae_lambda):
    advantages, following = [], 0
    for error, ends in zip(reversed(td_errors), reversed(done), strict=True):
        following = error + (0 if ends else gamma * gae_lambda * following)
        advantages.insert(0, following)
    return advantages


# 8. TD3 and SAC


def twin_targets(rewards, next_q1, next_q2, terminated, gamma):
    return rewards + gamma * np.minimum(next_q1, next_q2) * ~terminated


def squashed_log_density(u, log_density):
    return log_density - np.log(1 - np.tanh(u) ** 2)


# 9. Comparing curves


def interquartile_mean(scores):
    quarter = len(scores) // 4
    return np.mean(sorted(scores)[quarter : len(scores) - quarter])


def chance_of_improvement(first, second):
    return np.mean([(a > b) + (a == b) / 2 for a in first for b in second])


# 10. Your own environment and agent


def episode_flags(position, steps, goal, limit):
    return position == goal, steps >= limit


def scale_action(action, low, high):
    return low + (action + 1) / 2 * (high - low)


# 11. Beyond toy problems


def mean_spl(successes, shortest, taken):
    return np.mean(np.array(successes) * shortest / np.maximum(shortest, taken))


def cleared_memory(hidden, done):
    return hidden * ~done[:, None]


# 12. Bandits


def upper_bound(mean, count, t, c):
    return mean + c * np.sqrt(np.log(t) / count) if count else np.inf


def recency_weights(n, alpha):
    return [(1 - alpha) ** n] + [alpha * (1 - alpha) ** (n - i) for i in range(1, n + 1)]


# 13. n-step methods and traces


def lambda_return(rewards, next_values, gamma, lam):
    following = next_values[-1]
    for reward, value in zip(reversed(rewards), reversed(next_values), strict=True):
        following = reward + gamma * ((1 - lam) * value + lam * following)
    return following


def traces_after(visits, n_states, decay):
    traces = np.zeros(n_states)
    for state in visits:
        traces *= decay
        traces[state] += 1
    return traces


# 14. Planning with a learned model


def predecessors(model, state):
    return sorted(pair for pair, (_, next_state) in model.items() if next_state == state)


def expected_target(outcomes, q, gamma):
    return np.mean([reward + gamma * q[next_state].max() for reward, next_state in outcomes])


# 15. Function approximation and the deadly triad


def tiles_of(x, tilings):
    return np.floor(x + np.arange(tilings) / tilings)


def semi_gradient_step(weights, x, reward, next_x, gamma, alpha):
    return weights + alpha * (reward + gamma * weights @ next_x - weights @ x) * x


# 16. From DQN to Rainbow


def split_between_atoms(value, atoms):
    return np.clip(1 - np.abs(np.clip(value, atoms[0], atoms[-1]) - atoms) / (atoms[1] - atoms[0]), 0, 1)


def replay_weights(priorities, beta):
    weights = (len(priorities) * priorities / priorities.sum()) ** -beta
    return weights / weights.max()


# 17. Learning Breakout from the screen


def filter_responses(image, kernel):
    windows = np.lib.stride_tricks.sliding_window_view(image, kernel.shape)
    return (windows * kernel).sum((2, 3))


def side_after(side, layers):
    for kernel, stride in layers:
        side = (side - kernel) // stride + 1
    return side


# 18. Imitation


def expected_lost_steps(epsilon, length):
    return sum(1 - (1 - epsilon) ** t for t in range(1, length + 1))


def best_discriminator(expert, learner):
    return expert / (expert + learner)


# 19. Offline reinforcement learning


def penalty_of(q, action):
    return np.log(np.exp(q).sum()) - q[action]


def expectile_of_two(low, high, tau):
    return tau * high + (1 - tau) * low


# 20. Learned models


def total_variance(means, stds):
    return np.mean(stds**2) + np.var(means)


def elite_mean(plans, returns, elites):
    return plans[np.argsort(returns)[-elites:]].mean(0)


# 21. Exploration


def hindsight_rewards(states):
    return (states[1:] == states[-1]).all(axis=1) - 1


def chance_of_treasure(epsilon, size):
    return (epsilon / 2) ** size


# 22. Search and self-play


def minimax_value(tree):
    return max(-minimax_value(child) for child in tree) if isinstance(tree, list) else tree


def puct_scores(values, priors, visits, c):
    return values + c * priors * np.sqrt(1 + visits.sum()) / (1 + visits)
