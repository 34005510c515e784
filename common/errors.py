"""The zoo's two kinds of error, and its warning."""


class UsageError(ValueError):
    """The request was wrong. The message names the cause and the way out. Commands exit with status 2."""


class RunError(RuntimeError):
    """A run could not go on. The message says what happened and at which step. Commands exit with 1."""


class ZooWarning(UserWarning):
    """Something that the user should know, though the work goes on."""
