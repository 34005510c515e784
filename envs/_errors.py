"""What the bundled environments raise. The zoo's commands show these without a traceback."""


class BadInput(ValueError):
    """A file or an argument that cannot be used. The message names the cause."""


class SimError(RuntimeError):
    """A simulator that did not start, did not answer in time, or sent an invalid answer."""


def install_line(extra: str) -> str:
    return f'In the Study Zoo folder, run: pip install -e ".[{extra}]"'
