"""How well a run of AlphaZero plays: python -m benchmarks.games RUN"""

import sys
from collections import Counter
from typing import Any

import numpy as np

import zoo
from algos.alphazero.search import best_move, rollouts, search
from envs.games import GameEnv, TicTacToe, best_moves, losing_game, solve

GAMES = 100


def network_accuracy(agent: Any) -> float:
    """How often the prior's likeliest legal move is a best one, over all positions that have a move."""
    game = agent.env.game
    values = solve(game)
    positions = [position for position in values if game.result(position) is None]
    chosen = [
        max(game.legal_moves(position), key=priors.__getitem__)
        for position, priors in zip(positions, agent.evaluate(positions)[0], strict=True)
    ]
    return np.mean([move in best_moves(game, at, values) for at, move in zip(positions, chosen, strict=True)])


def against_plain_mcts(agent: Any, games: int = GAMES) -> Counter[float]:
    """The results, with as many simulations on both sides. The agent begins every other game."""
    game, config, results = agent.env.game, agent.config, Counter[float]()
    evaluate = rollouts(game, np.random.default_rng(0))

    def opponent(position: Any) -> int:
        # With a uniform prior, c must grow with the number of moves for the search to explore as much.
        return best_move(search(game, [position], evaluate, config.play_simulations, 2 * config.c_puct)[0])

    for number in range(games):
        env = GameEnv(game, opponent, ("agent", "opponent")[number % 2])
        (state, _), done = env.reset(), False
        while not done:
            state, reward, done, _, _ = env.step(agent.act(state))
        results[reward] += 1
    return results


def main(path: str) -> None:
    agent = zoo.load(path).agent
    if isinstance(game := agent.env.game, TicTacToe):
        print(f"A game that it loses: {losing_game(game, agent.act)}")
        print(f"Its network alone picks a best move in {network_accuracy(agent):.1%} of the positions.")
    results = against_plain_mcts(agent)
    print(f"Against plain MCTS: {results[1]} wins, {results[0]} draws, {results[-1]} losses.")


if __name__ == "__main__":
    main(*sys.argv[1:])
