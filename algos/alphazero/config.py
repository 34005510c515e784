"""AlphaZero: a network guides a tree search, and learns from the search's games against itself."""

from dataclasses import dataclass

from common.config import Count, Fraction, Positive, Spaces, UpdateConfig, Whole


@dataclass(frozen=True, kw_only=True)
class Config(UpdateConfig):
    env: str = "zoo/TicTacToe-v0"
    updates: Count = 2800  # the budget, in updates
    eval_episodes: Count = 50
    lr: Positive = 3e-3  # Adam's learning rate at the start
    lr_decay: Fraction = 0.9  # the learning rate falls by this share over the run
    hidden: tuple[Count, ...] = (128, 128)  # widths of the hidden layers
    batch_size: Count = 128  # positions in each update
    buffer_size: Count = 20_000  # positions that the replay buffer holds
    games: Count = 64  # games that are played side by side
    move_every: Count = 8  # updates between moves in those games
    simulations: Count = 40  # for each move of self-play
    play_simulations: Count = 150  # for each move against an opponent
    c_puct: Positive = 1.5  # c: how much the search trusts the prior against the values that it has found
    noise_share: Fraction = 0.25  # share of Dirichlet noise in the root's prior, in self-play
    noise_alpha: Positive = 1.0  # that noise's α; a lower one puts it on fewer moves
    opening_moves: Whole = 6  # a game of self-play begins with up to this many random moves
    sampled_moves: Whole = 2  # this many moves after those are drawn by their visits; later ones are the best


FAMILY = "games"
SPACES = Spaces(observations="vector", actions=("discrete",), needs_game=True)

# Hyperparameters for particular environments. They replace the defaults above; flags replace both.
PRESETS = {
    "zoo/ConnectFour-v0": {
        "updates": 16_000,
        "hidden": (256, 256),
        "lr": 2e-3,
        "batch_size": 256,
        "buffer_size": 100_000,
        "games": 128,
        "move_every": 6,
        "play_simulations": 100,
        "opening_moves": 8,
        "sampled_moves": 6,
    },
}
