"""The games' rules against PettingZoo's and against known counts; the opponents; a user's own game."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.classic import connect_four_v3, tictactoe_v3

from envs._errors import BadInput
from envs.games import ConnectFour, GameEnv, TicTacToe, best_moves, losing_game, solve
from tests.endless_games import Ladder, Ring

GAME = TicTacToe()
VALUES = solve(GAME)


@pytest.mark.parametrize(("game", "peer"), [(GAME, tictactoe_v3), (ConnectFour(), connect_four_v3)])
def test_random_games_go_as_in_pettingzoo(game, peer):
    env, rng, results = peer.env(), np.random.default_rng(0), set()
    for _ in range(100):
        env.reset()
        position = game.start
        while True:
            observation, reward, terminated, _, _ = env.last()
            planes = observation["observation"].astype(int)
            assert position == tuple((planes[..., 0] - planes[..., 1]).flat)
            assert game.result(position) == (reward if terminated else None)
            if terminated:
                break
            assert game.legal_moves(position) == observation["action_mask"].nonzero()[0].tolist()
            move = int(rng.choice(game.legal_moves(position)))
            env.step(move)
            position = game.next_position(position, move)
        results.add(reward)
    assert -1 in results


def test_tic_tac_toe_has_its_known_positions():
    # An odd number of empty cells is the first player's turn.
    ends = Counter((GAME.result(each), each.count(0) % 2) for each in VALUES if GAME.result(each) is not None)
    assert (len(VALUES), VALUES[GAME.start]) == (5478, 0)
    assert ends == {(-1, 0): 626, (-1, 1): 316, (0, 0): 16}


@given(st.integers(1, 8), st.integers(2, 9), st.integers(2, 5), st.integers(0, 99))
def test_connect_four_on_any_board_ends_when_a_scan_finds_a_line(rows, columns, length, seed):
    length = min(length, max(rows, columns))
    game, rng = ConnectFour(rows, columns, length), np.random.default_rng(seed)
    position, result = game.start, None
    while result is None:
        position = game.next_position(position, rng.choice(game.legal_moves(position)))
        board = np.reshape(position, (rows, columns))
        assert (np.diff(abs(board), axis=0) >= 0).all()  # No stone floats.
        lines = [*board, *board.T, *(each.diagonal(k) for each in (board, board[::-1]) for k in range(-8, 9))]
        won = any("o" * length in "".join(".xo"[cell] for cell in line) for line in lines)
        result = game.result(position)
        assert result == (-1 if won else 0 if board.all() else None)


def test_a_search_sees_as_far_as_its_depth():
    position = (1, 0, 0, -1, -1, 0, 1, 0, 0)  # The opponent threatens cell 5.
    assert best_moves(GAME, position, 1) == [1, 2, 5, 7, 8] and best_moves(GAME, position, 2) == [5]
    for position in [each for each in VALUES if GAME.result(each) is None][::40]:
        assert best_moves(GAME, position, 9) == best_moves(GAME, position, VALUES)


def test_the_proof_accepts_perfect_play_and_finds_a_single_mistake():
    def perfect(position):
        return best_moves(GAME, position, VALUES)[0]

    assert losing_game(GAME, perfect) is None
    corner = GAME.next_position(GAME.start, 8)  # Only the centre answers it.
    assert losing_game(GAME, lambda position: 0 if position == corner else perfect(position))[:2] == [8, 0]


def results(opponent, first, episodes):
    env, rng, found = GameEnv(GAME, opponent, first), np.random.default_rng(0), Counter()
    for seed in range(episodes):
        (_, info), terminated = env.reset(seed=seed), False
        while not terminated:
            _, reward, terminated, _, info = env.step(rng.choice(info["action_mask"].nonzero()[0]))
        found[reward] += 1 / episodes
    return found


def test_the_reward_is_the_agents_result():
    # In random play the first player wins 737/1260 of the games, and the second 121/420.
    first, second = (results("random", first, 1500) for first in ("agent", "opponent"))
    assert [first[1], first[-1], second[-1], second[1]] == pytest.approx(
        [737 / 1260, 121 / 420] * 2, abs=0.04
    )
    assert set(results("perfect", "random", 200)) == {0, -1}
    env = GameEnv(GAME, lambda position: position.index(0), "opponent")
    assert env.reset()[0].tolist() == [-1] + [0] * 8 and env.step(0)[1:3] == (-1, True)  # It is illegal.


@pytest.mark.filterwarnings("ignore:.*WARN")
@pytest.mark.parametrize("name", ["TicTacToe", "ConnectFour", "BitFlip", "DeepSea"])
def test_gymnasium_accepts_them(name):
    check_env(gym.make(f"envs:zoo/{name}-v0").unwrapped)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("opponent=perfect", "too large to solve"),
        ("opponent=8", "depth from 1 to 7"),
        ("opponent=true", "depth from 1 to 7"),
        ("first=me", "first must be agent"),
        ("rows=0", "rows must be a whole number"),
        ("in_a_row=9", "No 9 stones fit"),
        ("size=4", "It takes: opponent, first, render_mode, rows"),
    ],
)
def test_a_wrong_argument_is_refused(refused, argument, message):
    assert message in refused("train", "dqn", "--env", "zoo/ConnectFour-v0", "--env-args", argument)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": [0] * 9}, "a position must be a tuple"),
        ({"bounds": (0, 1)}, "must keep `bounds`"),
        ({"bounds": 1}, "bounds must be"),
        ({"n_moves": 5}, "numbers below n_moves"),
        ({"legal_moves": lambda position: []}, "numbers below n_moves"),
        ({"result": lambda position: False}, "result must give"),
        ({"result": lambda position: 0}, "result of `start`"),
        ({"next_position": lambda position, move: position}, "did not end"),
        ({"draw_after": 1.5}, "draw_after must be"),
    ],
)
def test_a_game_that_breaks_the_protocol_is_told_how(change, message):
    game = TicTacToe()
    vars(game).update(change)
    with pytest.raises(BadInput, match=message):
        GameEnv(game)


def test_a_game_whose_positions_repeat_is_solved():
    # Only a player who stands next to the other can force a win.
    expected = {(a, b): {0: -1, 1: 1, 6: 1}.get((a - b) % 7, 0) for a in range(7) for b in range(7)}
    assert solve(Ring()) == expected
    assert [solve(Ladder(limit))[Ladder.start] for limit in (4, 5, 1000)] == [0, 1, 1]  # Three climbs.


class Tangle:
    """A random graph of positions, with cycles. The first three are a loss, a draw and a win."""

    n_moves, bounds, start = 2, (0, 11), (11,)

    def __init__(self, seed, draw_after):
        self.ways, self.draw_after = (
            np.random.default_rng(seed).integers(12, size=(12, 2)).tolist(),
            draw_after,
        )

    def legal_moves(self, position):
        return [0, 1]

    def next_position(self, position, move):
        return (self.ways[position[0]][move],)

    def result(self, position):
        return position[0] - 1 if position[0] < 3 else None

    def value(self, position, left, turns=(None, None)):
        """By trying every game. A player in `turns` that is not None makes its own move."""
        if (result := self.result(position)) is not None or not left:
            return result or 0
        moves = [turns[0](position)] if turns[0] else [0, 1]
        return max(-self.value(self.next_position(position, move), left - 1, turns[::-1]) for move in moves)


@pytest.mark.parametrize("limit", [2, 3, 4, 7])
def test_with_cycles_and_a_limit_the_solution_and_the_proof_agree_with_trying_every_game(limit):
    def naive(position):
        return position[0] % 2

    for seed in range(300):
        game = Tangle(seed, limit)
        solution, exact = solve(game), game.value(game.start, limit)
        assert solution[game.start] == exact
        for pick in (min, max):

            def perfect(position, game=game, solution=solution, pick=pick):
                return pick(best_moves(game, position, solution))

            assert game.value(game.start, limit, (perfect, None)) == exact
            assert game.value(game.start, limit, (None, perfect)) == exact
        first, second = (game.value(game.start, limit, turns) for turns in ((naive, None), (None, naive)))
        loss = losing_game(game, naive)
        assert (loss is not None) == (first == -1 or second == 1) and len(loss or []) <= limit


def test_the_proof_ends_where_careful_play_does_not():
    game = Ring()
    assert losing_game(game, lambda position: best_moves(game, position, 2)[0]) is None
    assert losing_game(game, lambda position: 1) is not None


@pytest.mark.parametrize("opponent", [2, "perfect"])
@pytest.mark.parametrize(
    ("draw_after", "first", "steps"), [(None, "agent", 500), (7, "agent", 4), (7, "opponent", 3)]
)
def test_an_episode_terminates_as_a_draw_at_the_limit(opponent, draw_after, first, steps):
    env = GameEnv(Ring(draw_after), opponent, first)
    for seed in range(2):
        position, found = env.reset(seed=seed)[0], []
        for _ in range(steps):
            position, *outcome, _ = env.step(best_moves(env.game, tuple(position), 2)[0])
            found.append(outcome)
        assert found == [[0, False, False]] * (steps - 1) + [[0, True, False]]


def test_the_perfect_opponent_does_not_put_off_a_win():
    env = GameEnv(Ladder(), "perfect", "opponent")
    for seed in range(10):
        env.reset(seed=seed)
        assert [env.step(0)[1] for _ in range(2)] == [0, -1]


def test_the_depth_goes_by_the_work_of_a_search():
    with pytest.raises(BadInput, match=r"depth from 1 to 3, not 4\. .* takes too long"):
        GameEnv(ConnectFour(30, 30), 4)
    GameEnv(ConnectFour(1, 30), 4)  # As many moves, and far smaller positions.
