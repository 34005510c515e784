"""AlphaZero (Silver et al. 2018). The tree search is in search.py."""

from collections.abc import Sequence

import numpy as np
import torch
from gymnasium.spaces import Box
from torch import Tensor, nn

from common.env import Env, Game, Position
from common.masks import Mask
from common.networks import MLP, choose_device, to_tensor
from common.optim import Adam
from common.replay import Replay
from common.shapes import same_shape
from envs.games import move_limit

from .config import Config
from .search import Node, best_move, search


def visit_shares(root: Node, n_moves: int) -> np.ndarray:
    """Gives π(a) = N(a) / ΣN for all moves, with 0 for an illegal one. It is better than the prior."""
    policy = np.zeros(n_moves)
    policy[list(root.moves)] = np.divide(root.visits, sum(root.visits))
    return policy


def results_by_turn(final_result: int, length: int) -> list[int]:
    """Gives z for each of a game's `length` positions, for the player who moved there.

    `final_result` is that of the player who would move after the last of them.
    """
    return [final_result * (-1) ** (length - turn) for turn in range(length)]


def is_third_repetition(position: Position, earlier: list[Position]) -> bool:
    """Gives whether the player to move has been here twice before. `earlier` has both players' turns."""
    return earlier[-2::-2].count(position) >= 2


def with_noise(priors: list[float], share: float, alpha: float, rng: np.random.Generator) -> list[float]:
    """Gives (1 − ε)·P + ε·Dirichlet(α), so that self-play also tries moves that the network rules out.

    P is `priors`, and ε is `share`.
    """
    return ((1 - share) * np.array(priors) + share * rng.dirichlet([alpha] * len(priors))).tolist()


def losses(logits: Tensor, value: Tensor, policy: Tensor, result: Tensor) -> dict[str, Tensor]:
    """Takes the network's logits of p and its v, and the search's π and the game's z, one position a row.

    Gives policy_loss, the mean of −π·log p, and value_loss, the mean of (z − v)².
    """
    same_shape(logits, policy)
    same_shape(value, result)
    cross_entropy = -(policy * logits.log_softmax(-1)).sum(-1)
    return {"policy_loss": cross_entropy.mean(), "value_loss": (result - value).square().mean()}


class Network(nn.Module):
    """From positions to the logits of the prior p, and the value v. Each number of a position is one-hot."""

    def __init__(self, game: Game, hidden: Sequence[int]) -> None:
        super().__init__()
        self.low, self.kinds = game.bounds[0], game.bounds[1] - game.bounds[0] + 1
        self.body = MLP(len(game.start) * self.kinds, hidden, game.n_moves + 1)

    def forward(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        """Gives the prior's logits as (batch, moves), and each position's value, from −1 to 1."""
        outputs = self.body(nn.functional.one_hot(positions.long() - self.low, self.kinds).flatten(1).float())
        return outputs[:, :-1], outputs[:, -1].tanh()


class Agent:
    MODEL = ("network",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device = choose_device(config)
        self.env = env  # Only for its rules, `env.game`, and its time limit.
        self.network = Network(env.game, config.hidden).to(self.device)
        self.optimizer = Adam(self.network.parameters(), config.lr)
        policies = Box(0, 1, (env.game.n_moves,))
        self.replay = Replay(config.buffer_size, env.observation_space, policies, self.device)
        # Each game of self-play: its position, the number of random moves that opened it, and the positions
        # since then with the search's policy in them.
        openings = [self.opening() for _ in range(config.games)]
        self.positions = [position for position, _ in openings]
        self.opening_lengths = [length for _, length in openings]
        self.histories: list[list[tuple[Position, np.ndarray]]] = [[] for _ in self.positions]
        # The search has no chance in it, so `act` searches each position once, until the weights change.
        self.chosen: dict[tuple, int] = {}
        self.network.register_load_state_dict_post_hook(lambda *_: self.chosen.clear())

    def act(self, state: np.ndarray, mask: Mask = None) -> int:
        """Gives the search's best move. The rules say which moves are legal, so the mask adds nothing."""
        position = tuple(state)
        if position not in self.chosen:
            self.chosen[position] = best_move(self.think(state))
        return self.chosen[position]

    def value(self, state: np.ndarray) -> float:
        """Gives the network's value v of the position, without a search."""
        return float(self.evaluate([tuple(state)])[1][0])

    def action_probabilities(self, state: np.ndarray) -> np.ndarray:
        """Gives the search's policy: each move's share of the visits."""
        return visit_shares(self.think(state), self.env.game.n_moves)

    def action_values(self, state: np.ndarray) -> np.ndarray:
        """Gives the search's Q for each move. It is 0 for a move that was not tried."""
        root, values = self.think(state), np.zeros(self.env.game.n_moves)
        values[list(root.moves)] = root.values
        return values

    @torch.no_grad()
    def evaluate(self, positions: list[Position]) -> tuple[np.ndarray, np.ndarray]:
        """Gives the network's prior p as (positions, moves), and its value v of each position."""
        logits, values = self.network(to_tensor(positions, self.device))
        return logits.softmax(-1).cpu().numpy(), values.cpu().numpy()

    def think(self, state: np.ndarray) -> Node:
        """Searches from the state with `play_simulations` and no noise, and gives the tree's root."""
        config, position = self.config, tuple(int(number) for number in state)
        return search(self.env.game, [position], self.evaluate, config.play_simulations, config.c_puct)[0]

    def opening(self) -> tuple[Position, int]:
        """Gives the position after a few random moves, and their number.

        So the network also meets positions that good play would avoid.
        """
        game = self.env.game
        position, length = game.start, 0
        for _ in range(self.rng.integers(self.config.opening_moves + 1)):
            following = game.next_position(position, int(self.rng.choice(game.legal_moves(position))))
            if game.result(following) is None and length + 1 < move_limit(game):
                position, length = following, length + 1
        return position, length

    def moves_left(self, index: int) -> int:
        """Gives the moves until that game of self-play reaches the game's limit or the time limit.

        The time limit counts steps, of two moves each.
        """
        limit = min(move_limit(self.env.game) - self.opening_lengths[index], 2 * self.env.time_limit)
        return limit - len(self.histories[index])

    def self_play(self, game: Game) -> None:
        """Makes one move in each game. A game that ends is stored, and a new one takes its place."""
        config, rng = self.config, self.rng

        def noisy(priors: list[float]) -> list[float]:
            """Gives a root's priors with noise."""
            return with_noise(priors, config.noise_share, config.noise_alpha, rng)

        left = [self.moves_left(index) for index in range(len(self.positions))]
        roots = search(game, self.positions, self.evaluate, config.simulations, config.c_puct, noisy, left)
        for index, (root, history) in enumerate(zip(roots, self.histories, strict=True)):
            policy = visit_shares(root, game.n_moves)
            early = len(history) < config.sampled_moves
            move = int(rng.choice(game.n_moves, p=policy)) if early else best_move(root)
            history.append((root.position, policy))
            position = self.positions[index] = game.next_position(root.position, move)
            result = game.result(position)
            drawn = left[index] <= 1 or is_third_repetition(position, [earlier for earlier, _ in history])
            if result is not None or drawn:
                self.remember(history, result or 0)
                self.positions[index], self.opening_lengths[index] = self.opening()
                self.histories[index] = []

    def remember(self, history: list[tuple[Position, np.ndarray]], final_result: int) -> None:
        """Stores each position of a finished game, with the search's policy and its player's result.

        In the replay buffer, the policy takes the action's place, and the result the reward's.
        """
        results = results_by_turn(final_result, len(history))
        for (position, policy), result in zip(history, results, strict=True):
            self.replay.add(np.array(position), policy, result, np.array(position), terminated=True)

    def learn(self) -> dict[str, Tensor]:
        """Takes a gradient step on the sum of a replayed batch's two losses, and gives them."""
        batch = self.replay.sample(self.config.batch_size, self.rng)
        logits, value = self.network(batch.state)
        both = losses(logits, value, batch.action, batch.reward)
        self.optimizer.zero_grad()
        (both["policy_loss"] + both["value_loss"]).backward()
        self.optimizer.step()
        self.chosen.clear()
        return both
