"""Proximal policy optimisation with a Gaussian policy: balancing an inverted pendulum."""

from collections import defaultdict, namedtuple

import gymnasium as gym
import matplotlib.pyplot as plt
import torch
from torch import nn, optim
from torch.distributions import Normal
from tqdm import tqdm

# %% Hyperparameters
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")  # choice
NUM_CELLS = 64  # choice
LR = 1e-3  # choice
FRAMES_PER_BATCH = 1000  # choice
TOTAL_FRAMES = 20_000  # choice
SUB_BATCH_SIZE = 100  # choice
NUM_EPOCHS = 6  # choice
CLIP_EPSILON = 0.2  # choice
GAMMA = 0.99  # choice
LAMBDA = 0.95  # choice
CRITIC_COEF = 0.5  # choice
ENTROPY_COEF = 1e-4  # choice

torch.manual_seed(42)  # choice

# %% The environment
# The policy's samples are unbounded, so a wrapper clips them to the range of the motor.
env = gym.wrappers.ClipAction(gym.make("InvertedPendulum-v5"))
n_observations = env.observation_space.shape[0]
n_actions = env.action_space.shape[0]

Step = namedtuple("Step", ("state", "action", "log_prob", "reward", "next_state", "terminated", "done"))


# %% The policy and the value function
def make_net(n_outputs):  # all choice
    return nn.Sequential(
        nn.Linear(n_observations, NUM_CELLS),
        nn.Tanh(),
        nn.Linear(NUM_CELLS, NUM_CELLS),
        nn.Tanh(),
        nn.Linear(NUM_CELLS, n_outputs),
    )


class GaussianPolicy(nn.Module):
    def __init__(self):
        super().__init__()
        self.loc = make_net(n_actions)  # choice
        self.log_scale = nn.Parameter(torch.full((n_actions,), -0.5))  # choice

    def forward(self, x):
        return Normal(self.loc(x), self.log_scale.exp())


policy_net = GaussianPolicy().to(device)
value_net = make_net(1).to(device)
optimizer = optim.Adam([*policy_net.parameters(), *value_net.parameters()], lr=LR)
scheduler = optim.lr_scheduler.CosineAnnealingLR(optimizer, TOTAL_FRAMES // FRAMES_PER_BATCH)  # choice


def to_tensor(x):
    return torch.tensor(x, dtype=torch.float32, device=device)


@torch.no_grad()
def select_action(state):
    dist = policy_net(state)
    action = dist.sample()
    return action, dist.log_prob(action).sum(-1)


# %% Generalised advantage estimation
# Only a fall makes the next value zero, but the sum stops at every end of an episode.
@torch.no_grad()
def estimate_advantages(batch):
    values = value_net(batch.state).squeeze(-1)
    next_values = value_net(batch.next_state).squeeze(-1)
    deltas = batch.reward + GAMMA * next_values * (1 - batch.terminated) - values
    advantages = torch.zeros_like(deltas)
    running = 0.0
    for t in reversed(range(len(deltas))):
        running = deltas[t] + GAMMA * LAMBDA * (1 - batch.done[t]) * running
        advantages[t] = running
    return advantages, advantages + values


# %% The clipped objective
def optimize_model(steps):
    # Turn a list of steps into one Step of tensors.
    batch = Step(*(torch.stack(column) for column in zip(*steps, strict=True)))
    advantages, value_targets = estimate_advantages(batch)
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)  # choice

    for _ in range(NUM_EPOCHS):  # choice
        for idx in torch.randperm(len(steps), device=device).split(SUB_BATCH_SIZE):  # choice
            dist = policy_net(batch.state[idx])
            log_prob = dist.log_prob(batch.action[idx]).sum(-1)
            ratio = (log_prob - batch.log_prob[idx]).exp()
            gain = ratio * advantages[idx]
            clipped_gain = ratio.clamp(1 - CLIP_EPSILON, 1 + CLIP_EPSILON) * advantages[idx]
            loss_objective = -torch.minimum(gain, clipped_gain).mean()

            predicted = value_net(batch.state[idx]).squeeze(-1)
            loss_critic = nn.functional.smooth_l1_loss(predicted, value_targets[idx])
            loss = loss_objective + CRITIC_COEF * loss_critic
            loss = loss - ENTROPY_COEF * dist.entropy().sum(-1).mean()  # choice

            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(policy_net.parameters(), 1.0)  # choice
            optimizer.step()


# %% The training loop
logs = defaultdict(list)  # choice
pbar = tqdm(total=TOTAL_FRAMES)  # choice
episode_return = 0.0  # choice

observation, info = env.reset(seed=42)
state = to_tensor(observation)

for _ in range(TOTAL_FRAMES // FRAMES_PER_BATCH):  # choice
    steps = []
    for _ in range(FRAMES_PER_BATCH):  # choice
        action, log_prob = select_action(state)
        observation, reward, terminated, truncated, info = env.step(action.cpu().numpy())
        next_state = to_tensor(observation)
        done = terminated or truncated
        steps.append(
            Step(
                state, action, log_prob, to_tensor(reward), next_state, to_tensor(terminated), to_tensor(done)
            )
        )
        episode_return += reward  # choice

        # Move to the next state
        state = next_state
        if done:
            logs["return"].append(episode_return)  # choice
            episode_return = 0.0  # choice
            observation, info = env.reset()
            state = to_tensor(observation)

    optimize_model(steps)
    scheduler.step()  # choice

    recent = logs["return"][-10:]  # choice
    pbar.set_description(f"average return={sum(recent) / len(recent):.1f}", refresh=False)  # choice
    pbar.update(FRAMES_PER_BATCH)  # choice

pbar.close()  # choice
env.close()  # choice

# %% Results
plt.plot(logs["return"])  # choice
plt.title("Return (training)")  # choice
plt.xlabel("Episode")  # choice
plt.show()  # choice
