"""Balance a pole with a deep Q-network, a replay memory and a softly updated target."""

import math
import random
from collections import deque, namedtuple
from itertools import count

import gymnasium as gym
import matplotlib.pyplot as plt
import torch
import torch.nn.functional as F
from torch import nn, optim

BATCH_SIZE = 64  # choice
GAMMA = 0.99  # choice
EPS_START = 0.9  # choice
EPS_END = 0.05  # choice
EPS_DECAY = 1000  # choice
TAU = 0.01  # choice
LR = 1e-3  # choice
NUM_EPISODES = 250  # choice

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")  # choice
env = gym.make("CartPole-v1")

Transition = namedtuple("Transition", ["state", "action", "reward", "next_state"])


class ReplayMemory:
    def __init__(self, capacity):
        self.transitions = deque(maxlen=capacity)  # choice

    def __len__(self):  # all choice
        return len(self.transitions)

    def push(self, state, action, reward, next_state):
        self.transitions.append(Transition(state, action, reward, next_state))

    def sample(self, batch_size):
        """Return one Transition whose fields are tuples of batch_size items."""
        drawn = random.sample(self.transitions, batch_size)
        return Transition(*zip(*drawn, strict=True))


class DQN(nn.Module):
    def __init__(self, n_inputs, n_outputs):
        super().__init__()
        self.hidden1 = nn.Linear(n_inputs, 64)  # choice
        self.hidden2 = nn.Linear(64, 64)  # choice
        self.head = nn.Linear(64, n_outputs)  # choice

    def forward(self, x):
        x = F.relu(self.hidden1(x))  # choice
        x = F.relu(self.hidden2(x))  # choice
        return self.head(x)


policy_net = DQN(env.observation_space.shape[0], env.action_space.n).to(device)
target_net = DQN(env.observation_space.shape[0], env.action_space.n).to(device)
target_net.load_state_dict(policy_net.state_dict())  # choice

optimizer = optim.AdamW(policy_net.parameters(), lr=LR)
criterion = nn.SmoothL1Loss()
memory = ReplayMemory(10000)  # choice
steps_done = 0  # choice


def to_tensor(observation):
    return torch.tensor(observation, dtype=torch.float32, device=device).unsqueeze(0)


def select_action(state):
    global steps_done  # choice
    threshold = EPS_END + (EPS_START - EPS_END) * math.exp(-steps_done / EPS_DECAY)  # choice
    steps_done += 1  # choice
    if random.random() > threshold:
        with torch.no_grad():
            return policy_net(state).argmax(dim=1, keepdim=True)
    return torch.randint(env.action_space.n, (1, 1), device=device)


def optimize_model():
    if len(memory) < BATCH_SIZE:  # all choice
        return
    batch = memory.sample(BATCH_SIZE)
    states = torch.cat(batch.state)
    actions = torch.cat(batch.action)
    rewards = torch.cat(batch.reward)

    # A final state is stored as None and is worth nothing.
    non_final_mask = torch.tensor([s is not None for s in batch.next_state], device=device)
    non_final_states = torch.cat([s for s in batch.next_state if s is not None])
    next_values = torch.zeros(BATCH_SIZE, device=device)
    with torch.no_grad():
        next_values[non_final_mask] = target_net(non_final_states).max(1).values
    expected_values = rewards + GAMMA * next_values

    action_values = policy_net(states).gather(1, actions)
    loss = criterion(action_values, expected_values.unsqueeze(1))

    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_value_(policy_net.parameters(), 100)  # choice
    optimizer.step()


durations = []  # choice
for i_episode in range(NUM_EPISODES):  # choice
    observation, _ = env.reset()
    state = to_tensor(observation)
    for t in count():
        action = select_action(state)
        observation, reward, terminated, truncated, _ = env.step(action.item())
        next_state = None if terminated else to_tensor(observation)
        memory.push(state, action, torch.tensor([reward], device=device), next_state)
        state = next_state

        optimize_model()

        # θ′ ← τ θ + (1 − τ) θ′
        target_weights = target_net.state_dict()
        for key, weight in policy_net.state_dict().items():
            target_weights[key] = TAU * weight + (1 - TAU) * target_weights[key]
        target_net.load_state_dict(target_weights)

        if terminated or truncated:
            durations.append(t + 1)  # choice
            break

    if (i_episode + 1) % 10 == 0:  # all choice
        print(f"Episode {i_episode + 1}\tAverage duration: {sum(durations[-10:]) / 10:.1f}")

plt.plot(durations)  # choice
plt.title("Episode durations")  # choice
plt.savefig("durations.png")  # choice
