"""Grids with four moves, made from a text map: Sutton and Barto's mazes and gridworlds."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path

from ._drawing import Cell
from ._errors import BadInput, check_number
from ._map import find, reachable, read_map
from ._tabular import GridWorld, Model, Outcome
from ._world import World

MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # Up, right, down, left.


def moved(rows: Sequence[str], cell: Cell, move: Cell) -> Cell:
    """A move into a wall or off the map leaves the agent where it is."""
    row, column = cell[0] + move[0], cell[1] + move[1]
    free = 0 <= row < len(rows) and 0 <= column < len(rows[0]) and rows[row][column] != "#"
    return (row, column) if free else cell


def _obstacle(rows: Sequence[str], *also: Cell) -> str:
    connected = reachable(find(rows, "F"), lambda cell: [moved(rows, cell, move) for move in MOVES])
    cut_off = {*find(rows, "S"), *also} - connected
    return "Every S needs a path to a finish, without diagonal moves." if cut_off else ""


class Grid(GridWorld):
    """The state is row·width + column, from the top left. A subclass says in `arrive` what a move gives."""

    def __init__(self, layout: Sequence[str], render_mode: str | None, start_marks: str = "S") -> None:
        self.width = len(layout[0])
        starts = [self.encode(cell) for cell in find(layout, start_marks)]
        super().__init__(layout, len(layout) * self.width, len(MOVES), starts, render_mode)

    def encode(self, cell: Cell) -> int:
        return cell[0] * self.width + cell[1]

    def cell(self, state: int) -> Cell:
        return divmod(state, self.width)

    def mark(self, cell: Cell) -> str:
        return self.layout[cell[0]][cell[1]]

    @abstractmethod
    def arrive(self, cell: Cell, move: Cell) -> tuple[Cell, float]:
        """Where the move ends, and its reward."""

    def outcomes(self, state: int, action: int) -> list[Outcome]:
        if self.mark(self.cell(state)) == "F":
            return [(1.0, state, 0.0, True)]
        end, reward = self.arrive(self.cell(state), MOVES[action])
        return [(1.0, self.encode(end), reward, self.mark(end) == "F")]


class Maze(Grid):
    """Example 8.1. `maze` is the name of a bundled map or the path of a file.

    The move that reaches a finish gives `finish_reward`, and every other move gives `step_reward`.
    """

    def __init__(
        self,
        maze: str | Path = "dyna",
        step_reward: float = 0.0,
        finish_reward: float = 1.0,
        render_mode: str | None = None,
    ) -> None:
        check_number("step_reward", step_reward, -(10**6), 10**6)
        check_number("finish_reward", finish_reward, -(10**6), 10**6)
        self.step_reward, self.finish_reward = float(step_reward), float(finish_reward)
        super().__init__(read_map(maze, "maze", _obstacle), render_mode)

    def arrive(self, cell: Cell, move: Cell) -> tuple[Cell, float]:
        end = moved(self.layout, cell, move)
        return end, self.finish_reward if self.mark(end) == "F" else self.step_reward

    def toggle_wall(self, cell: Cell) -> None:
        """Turns a floor into a wall or a wall into a floor, also within an episode. `P` follows."""
        here, (row, column) = self.cell(self._path[-1]), cell
        if self.mark(cell) not in ".#" or cell == here:
            raise BadInput("A wall cannot stand on the start, on a finish or on the agent.")
        rows = list(self.layout)
        rows[row] = rows[row][:column] + ("." if self.mark(cell) == "#" else "#") + rows[row][column + 1 :]
        if _obstacle(rows, here):
            raise BadInput("That wall would cut the start or the agent off from the finish.")
        self.layout, self._known = rows, {}
        vars(self).pop("exact_model", None)


class ChangingMaze(Maze):
    """Examples 8.2 and 8.3. After `change_at` steps, over all episodes, the walls are those of `later`.

    A reset with a seed sets that count back to 0. `P` is the model of the present walls. An agent that
    stands where a wall appears can still leave.
    """

    def __init__(
        self, maze: str | Path, later: str | Path, change_at: int, render_mode: str | None = None
    ) -> None:
        check_number("change_at", change_at, 0, 10**12, whole=True)
        self.change_at, self._mazes = change_at, (Maze(maze), Maze(later))
        self._world = World(lambda seed: {"steps": 0}, lambda state: {"steps": state["steps"] + 1})
        first, second = ([row.replace("#", ".") for row in each.layout] for each in self._mazes)
        if first != second:
            raise BadInput(f"{maze} and {later} may differ only in their walls, and not in size, S or F.")
        super().__init__(maze, render_mode=render_mode)

    @property
    def _present(self) -> Maze:
        return self._mazes[self._world.state["steps"] >= self.change_at]

    @property
    def layout(self) -> Sequence[str]:
        return self._present.layout

    @layout.setter
    def layout(self, rows: Sequence[str]) -> None:
        """It follows from the count of steps."""

    def toggle_wall(self, cell: Cell) -> None:
        raise BadInput("This maze moves its walls by itself.")

    @property
    def exact_model(self) -> Model:
        return self._present.exact_model

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict]:
        self._world.reset(seed)
        return super().reset(seed=seed)

    def step(self, action: int) -> tuple[int, float, bool, bool, dict]:
        self._known = self._present._known
        result = super().step(action)
        self._world.step()
        return result


class WindyGridworld(Grid):
    """Example 6.5. Every move costs 1, and the wind of the column where it starts pushes it upwards."""

    WIND = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(["...^^^^^^."] * 3 + ["S..^^^^F^."] + ["...^^^^^^."] * 3, render_mode)

    def arrive(self, cell: Cell, move: Cell) -> tuple[Cell, float]:
        row = min(max(cell[0] + move[0] - self.WIND[cell[1]], 0), len(self.layout) - 1)
        return (row, moved(self.layout, cell, move)[1]), -1.0


class Gridworld(Grid):
    """Example 3.5. Any move from A jumps to a and gives 10, and any from B jumps to b and gives 5.

    A move off the edge costs 1. Episodes start in any cell, and never terminate.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__([".A.B.", ".....", "...b.", ".....", ".a..."], render_mode, ".AaBb")

    def arrive(self, cell: Cell, move: Cell) -> tuple[Cell, float]:
        if reward := {"A": 10.0, "B": 5.0}.get(self.mark(cell)):
            return find(self.layout, self.mark(cell).lower())[0], reward
        end = moved(self.layout, cell, move)
        return end, -1.0 if end == cell else 0.0
