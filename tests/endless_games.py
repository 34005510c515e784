"""Games that can go on for ever."""


class Ring:
    """Two pieces on a ring. A piece steps either way or stays, and wins by stepping onto the other."""

    n_moves, bounds, start = 3, (0, 6), (0, 3)

    def __init__(self, draw_after=None):
        if draw_after:
            self.draw_after = draw_after

    def legal_moves(self, position):
        return [0, 1, 2]

    def next_position(self, position, move):
        own, other = position
        return other, (own + move - 1) % 7

    def result(self, position):
        return -1 if position[0] == position[1] else None


class Ladder:
    """Only the first player climbs, with move 1, and wins at the top. The other can only wait."""

    n_moves, bounds, start = 2, (0, 3), (0, 1)  # The rung, and whether the climber moves.

    def __init__(self, draw_after=1000):
        self.draw_after = draw_after

    def legal_moves(self, position):
        return [0, 1] if position[1] else [0]

    def next_position(self, position, move):
        return position[0] + move, 1 - position[1]

    def result(self, position):
        return -1 if position[0] == 3 else None
