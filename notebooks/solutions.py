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


def value_of_loop(gamma, sweeps):
    value = 0.0
    for _ in range(sweeps):
        value = 1 + gamma * value
    return value


# 2. Monte Carlo


def first_visits(states):
    return [t for t, state in enumerate(states) if state not in states[:t]]


def updated_mean(mean, count, sample):
    return mean + (sample - mean) / (count + 1)


def returns_of(rewards, gamma):
    returns, total = [], 0.0
    for reward in reversed(rewards):
        total = reward + gamma * total
        returns.append(total)
    return returns[::-1]


# 3. Q-learning and SARSA


def epsilon_greedy_chances(values, epsilon):
    best = values == values.max()
    return epsilon / len(values) + (1 - epsilon) * best / best.sum()


def expected_sarsa_target(reward, next_values, chances, terminated, gamma):
    return reward if terminated else reward + gamma * chances @ next_values


def updated_q(q, state, action, reward, next_state, alpha, gamma):
    target = reward + gamma * q[next_state].max()
    return q[state, action] + alpha * (target - q[state, action])


# 4. DQN


def dqn_targets(rewards, next_q, terminated, gamma):
    return rewards + gamma * next_q.max(axis=1) * ~terminated


def double_dqn_values(network_q, target_q):
    return target_q[np.arange(len(target_q)), network_q.argmax(axis=1)]


def squared_td_error(q, actions, targets):
    played = np.take_along_axis(q, actions[:, None], axis=1)[:, 0]
    return np.mean((played - targets) ** 2)


# 5. Hierarchical DQN


def goal_target(rewards, next_value, gamma):
    return discounted_return(rewards, gamma) + gamma ** len(rewards) * next_value


def chance_of_visit(p):
    q = (1 - p) / p
    return 1 / sum(q**k for k in range(5))  # (q − 1)/(q⁵ − 1), in a form that also holds at q = 1.


def controller_rewards(positions, goal):
    rewards = []
    for position in positions:
        rewards.append(float(position == goal))
        if position == goal:
            break
    return rewards


# 6. Policy gradient


def rewards_to_go(rewards, gamma):
    return [discounted_return(rewards[t:], gamma) for t in range(len(rewards))]


def log_softmax_gradient(logits, action):
    return np.eye(len(logits))[action] - np.exp(logits) / np.exp(logits).sum()


def reinforce_loss(chances, advantages):
    return -np.mean(np.log(chances) * advantages)


# 7. PPO


def clipped_objective(ratio, advantage, clip):
    return min(ratio * advantage, np.clip(ratio, 1 - clip, 1 + clip) * advantage)


def lambda_advantages(td_errors, done, gamma, gae_lambda):
    advantages, following = [], 0
    for error, ends in zip(reversed(td_errors), reversed(done), strict=True):
        following = error + (0 if ends else gamma * gae_lambda * following)
        advantages.insert(0, following)
    return advantages


def probability_ratio(log_probs, old_log_probs):
    return np.exp(log_probs - old_log_probs)


# 8. TD3 and SAC


def twin_targets(rewards, next_q1, next_q2, terminated, gamma):
    return rewards + gamma * np.minimum(next_q1, next_q2) * ~terminated


def squashed_log_density(u, log_density):
    return log_density - np.log(1 - np.tanh(u) ** 2)


def soft_update(target, network, tau):
    return (1 - tau) * target + tau * network


# 9. Comparing curves


def interquartile_mean(scores):
    quarter = len(scores) // 4
    return np.mean(sorted(scores)[quarter : len(scores) - quarter])


def chance_of_improvement(first, second):
    return np.mean([(a > b) + (a == b) / 2 for a in first for b in second])


def standard_error(scores):
    return np.std(scores.mean(axis=1), ddof=1) / np.sqrt(len(scores))


# 10. Your own environment and agent


def episode_flags(position, steps, goal, limit):
    return position == goal, steps >= limit


def scale_action(action, low, high):
    return low + (action + 1) / 2 * (high - low)


def progress_reward(place, next_place):
    return next_place - place


# 11. Beyond toy problems


def mean_spl(successes, shortest, taken):
    return np.mean(np.array(successes) * shortest / np.maximum(shortest, taken))


def cleared_memory(hidden, done):
    return hidden * ~done[:, None]


def held_reward(rewards, ended):
    total = 0.0
    for reward, over in zip(rewards, ended, strict=True):
        total += reward
        if over:
            break
    return total


# 12. Bandits


def upper_bound(mean, count, t, c):
    return mean + c * np.sqrt(np.log(t) / count) if count else np.inf


def recency_weights(n, alpha):
    return [(1 - alpha) ** n] + [alpha * (1 - alpha) ** (n - i) for i in range(1, n + 1)]


def greedy_chances(estimates):
    return (estimates == estimates.max()) / np.sum(estimates == estimates.max())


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


def bootstrapped_return(rewards, value, gamma):
    return sum(gamma**k * reward for k, reward in enumerate(rewards)) + gamma ** len(rewards) * value


# 14. Planning with a learned model


def predecessors(model, state):
    return sorted(pair for pair, (_, next_state) in model.items() if next_state == state)


def expected_target(outcomes, q, gamma):
    return np.mean([reward + gamma * q[next_state].max() for reward, next_state in outcomes])


def most_urgent(values, targets):
    return np.argmax(abs(targets - values))


# 15. Function approximation and the deadly triad


def tiles_of(x, tilings):
    return np.floor(x + np.arange(tilings) / tilings)


def semi_gradient_step(weights, x, reward, next_x, gamma, alpha):
    return weights + alpha * (reward + gamma * weights @ next_x - weights @ x) * x


def value_after(value, target, share, tilings):
    change_of_each_weight = share / tilings * (target - value)
    return value + tilings * change_of_each_weight


# 16. From DQN to Rainbow


def split_between_atoms(value, atoms):
    return np.clip(1 - np.abs(np.clip(value, atoms[0], atoms[-1]) - atoms) / (atoms[1] - atoms[0]), 0, 1)


def replay_weights(priorities, beta):
    weights = (len(priorities) * priorities / priorities.sum()) ** -beta
    return weights / weights.max()


def dueling_values(values, advantages):
    return values[:, None] + advantages - advantages.mean(axis=1, keepdims=True)


# 17. Learning Breakout from the screen


def filter_responses(image, kernel):
    windows = np.lib.stride_tricks.sliding_window_view(image, kernel.shape)
    return (windows * kernel).sum((2, 3))


def side_after(side, layers):
    for kernel, stride in layers:
        side = (side - kernel) // stride + 1
    return side


def channels_first(image):
    return image.transpose(2, 0, 1)


# 18. Imitation


def expected_lost_steps(epsilon, length):
    return sum(1 - (1 - epsilon) ** t for t in range(1, length + 1))


def best_discriminator(expert, learner):
    return expert / (expert + learner)


def new_labels(states, learner_actions, expert_actions):
    rows = zip(states, learner_actions, expert_actions, strict=True)
    return [(state, asked) for state, _, asked in rows]


# 19. Offline reinforcement learning


def penalty_of(q, action):
    return np.log(np.exp(q).sum()) - q[action]


def expectile_of_two(low, high, tau):
    return tau * high + (1 - tau) * low


def cloning_weights(q, v, beta, most):
    return np.minimum(np.exp(beta * (q - v)), most)


# 20. Learned models


def total_variance(means, stds):
    return np.mean(stds**2) + np.var(means)


def elite_mean(plans, returns, elites):
    return plans[np.argsort(returns)[-elites:]].mean(0)


def imagined_states(start, actions, change):
    states = []
    for action in actions:
        start = start + change(start, action)
        states.append(start)
    return states


# 21. Exploration


def hindsight_rewards(states):
    return (states[1:] == states[-1]).all(axis=1) - 1


def chance_of_treasure(epsilon, size):
    return (epsilon / 2) ** size


def count_bonuses(states):
    counts, bonuses = {}, []
    for state in states[1:]:
        counts[state] = counts.get(state, 0) + 1
        bonuses.append(counts[state] ** -0.5)
    return bonuses


# 22. Search and self-play


def minimax_value(tree):
    return max(-minimax_value(child) for child in tree) if isinstance(tree, list) else tree


def puct_scores(values, priors, visits, c):
    return values + c * priors * np.sqrt(1 + visits.sum()) / (1 + visits)


def value_targets(moves):
    return [(-1) ** (moves - 1 - turn) for turn in range(moves)]


# 23. From REINFORCE to GRPO


def relative_advantages(rewards):
    return (rewards - rewards.mean()) / (rewards.std(ddof=1) or 1)


def kl_estimate(log_probs, reference_log_probs):
    log_u = reference_log_probs - log_probs
    return np.exp(log_u) - 1 - log_u


def counted_tokens(tokens, end):
    return np.cumsum(tokens == end, axis=1) - (tokens == end) == 0


# 24. Preferences, reward models and DPO


def choice_loss(chosen, rejected):
    return np.mean(np.log(1 + np.exp(rejected - chosen)))


def best_policy(reference, rewards, beta):
    weights = reference * np.exp(rewards / beta)
    return weights / weights.sum()


def completion_reward(log_probs, reference_log_probs, beta):
    return beta * np.sum(log_probs - reference_log_probs)
