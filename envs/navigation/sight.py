"""What a pose sees of a floor plan: a quarter circle ahead, as far as nothing stands in the way."""

import numpy as np

HEADINGS = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])  # Up, right, down, left.
NEAR = 2  # Up to this many cells ahead, an object is near.
THING_RANGE = 4  # Furniture is seen across the room; the objects on it only from this far.
RANGE = 9
REGIONS = 6  # Left, ahead and right, each near and far.
DEPTHS = 3  # Free floor towards the left corner, straight ahead and towards the right corner.

# The field of view, as cells ahead and to the right.
_AHEAD, _ASIDE = np.array([(a, s) for a in range(1, RANGE + 1) for s in range(-a, a + 1)]).T
_REGION = 3 * (_AHEAD > NEAR) + np.where(3 * abs(_ASIDE) <= _AHEAD, 1, np.where(_ASIDE < 0, 0, 2))
# Row i marks the cells that the line of sight to cell i runs through or grazes.
_IN_THE_WAY = (_AHEAD[:, None] > _AHEAD) & (
    2 * abs(_ASIDE * _AHEAD[:, None] - _ASIDE[:, None] * _AHEAD) <= _AHEAD[:, None]
)
_RAYS = [np.flatnonzero(side * _AHEAD == _ASIDE) for side in (-1, 0, 1)]


def look(
    poses: np.ndarray, blocked: np.ndarray, furniture: np.ndarray, things: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The view from each pose, and for each kind of object whether it is near and in that view.

    `blocked` is a map of booleans, and `furniture` and `things` have one such map for each kind. A view says
    for each kind in which regions it is seen, and ends with 1 / (1 + free cells) along three rays.
    """
    forward, right = HEADINGS[poses[:, 2]], HEADINGS[(poses[:, 2] + 1) % 4]
    cells = poses[:, None, :2] + _AHEAD[:, None] * forward[:, None] + _ASIDE[:, None] * right[:, None]
    row, column = cells.clip(0, np.array(blocked.shape) - 1).transpose(2, 0, 1)  # The border is all wall.
    solid = blocked[row, column]
    in_sight = solid.astype(np.float32) @ _IN_THE_WAY.T.astype(np.float32) == 0

    seen_things = things[:, row, column] & in_sight & (_AHEAD <= THING_RANGE)
    seen = np.concatenate([furniture[:, row, column] & in_sight, seen_things])
    regions = np.stack([seen[..., region == _REGION].any(axis=2) for region in range(REGIONS)], axis=2)
    free = np.stack([(~solid[:, ray]).cumprod(axis=1).sum(axis=1) for ray in _RAYS], axis=1)
    views = np.concatenate([regions.transpose(1, 0, 2).reshape(len(poses), -1), 1 / (1 + free)], axis=1)
    return views, seen_things[..., _AHEAD <= NEAR].any(axis=2)
