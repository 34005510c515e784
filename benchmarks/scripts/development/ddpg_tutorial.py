"""Balance a pole on a cart with continuous forces, using deep deterministic policy gradients."""

import random
from collections import deque, namedtuple
from itertools import count

import gymnasium as gym
import torch
import torch.nn.functional as F
from torch import nn, optim

BATCH_SIZE = 64  # choice
GAMMA = 0.99  # choice
TAU = 0.01  # choice
ACTOR_LR = 3e-4  # choice
CRITIC_LR = 2e-3  # choice
NOISE_STD = 0.3  # choice
WARMUP_STEPS = 500  # choice
NUM_EPISODES = 400  # choice

torch.manual_seed(0)  # choice
random.seed(0)  # choice

env = gym.make("InvertedPendulum-v5")
env.reset(seed=0)  # choice
n_observations = env.observation_space.shape[0]
n_actions = env.action_space.shape[0]
max_action = float(env.action_space.high[0])

Transition = namedtuple("Transition", ("state", "action", "next_state", "reward"))
memory = deque(maxlen=50000)  # choice


class Actor(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer1 = nn.Linear(n_observations, 64)  # choice
        self.layer2 = nn.Linear(64, 64)  # choice
        self.head = nn.Linear(64, n_actions)  # choice

    def forward(self, state):
        x = F.relu(self.layer1(state))  # choice
        x = F.relu(self.layer2(x))  # choice
        return torch.tanh(self.head(x)) * max_action


class Critic(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer1 = nn.Linear(n_observations + n_actions, 64)  # choice
        self.layer2 = nn.Linear(64, 64)  # choice
        self.head = nn.Linear(64, 1)  # choice

    def forward(self, state, action):
        x = torch.cat((state, action), dim=1)
        x = F.relu(self.layer1(x))  # choice
        x = F.relu(self.layer2(x))  # choice
        return self.head(x).squeeze(1)


actor, target_actor = Actor(), Actor()
critic, target_critic = Critic(), Critic()
target_actor.load_state_dict(actor.state_dict())  # choice
target_critic.load_state_dict(critic.state_dict())  # choice
actor_optimizer = optim.Adam(actor.parameters(), lr=ACTOR_LR)
critic_optimizer = optim.Adam(critic.parameters(), lr=CRITIC_LR)


def select_action(state):
    if len(memory) < WARMUP_STEPS:  # all choice
        return torch.empty(1, n_actions).uniform_(-max_action, max_action)
    with torch.no_grad():
        action = actor(state)
    noise = NOISE_STD * torch.randn_like(action)  # choice
    action = (action + noise).clamp(-max_action, max_action)  # choice
    return action


def soft_update(target_net, net):
    target_state = target_net.state_dict()
    net_state = net.state_dict()
    for key in net_state:
        target_state[key] = target_state[key] * (1 - TAU) + net_state[key] * TAU
    target_net.load_state_dict(target_state)


def optimize_model():
    batch = Transition(*zip(*random.sample(memory, BATCH_SIZE), strict=True))
    state_batch = torch.cat(batch.state)
    action_batch = torch.cat(batch.action)
    reward_batch = torch.cat(batch.reward)

    # Only the states in which the pole still stands have a value.
    non_final = torch.tensor([s is not None for s in batch.next_state])
    next_states = torch.cat([s for s in batch.next_state if s is not None])
    next_values = torch.zeros(BATCH_SIZE)
    with torch.no_grad():
        next_values[non_final] = target_critic(next_states, target_actor(next_states))
    expected_values = (next_values * GAMMA) + reward_batch

    critic_loss = F.mse_loss(critic(state_batch, action_batch), expected_values)
    critic_optimizer.zero_grad()
    critic_loss.backward()
    critic_optimizer.step()

    actor_loss = -critic(state_batch, actor(state_batch)).mean()
    actor_optimizer.zero_grad()
    actor_loss.backward()
    actor_optimizer.step()


episode_durations = []  # choice
for i_episode in range(1, NUM_EPISODES + 1):  # choice
    observation, info = env.reset()
    state = torch.tensor(observation, dtype=torch.float32).unsqueeze(0)
    for t in count():
        action = select_action(state)
        observation, reward, terminated, truncated, info = env.step(action.squeeze(0).numpy())
        reward = torch.tensor([reward], dtype=torch.float32)
        next_state = None if terminated else torch.tensor(observation, dtype=torch.float32).unsqueeze(0)

        memory.append(Transition(state, action, next_state, reward))
        state = next_state

        if len(memory) >= WARMUP_STEPS:  # choice
            optimize_model()
            soft_update(target_actor, actor)
            soft_update(target_critic, critic)

        if terminated or truncated:
            episode_durations.append(t + 1)  # choice
            break

    if i_episode % 20 == 0:  # all choice
        print(f"Episode {i_episode}\tAverage duration: {sum(episode_durations[-20:]) / 20:.1f}")

print("Complete")  # choice
torch.save(actor.state_dict(), "actor.pt")  # choice
