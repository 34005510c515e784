"""A process for somebody's code, which does not outlive the zoo's own, however that ends."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import _keeper

_PACKAGES = str(Path(__file__).parents[1])


@contextmanager
def guarded_python(
    words: Sequence[object], scratch: Path, variables: Mapping[str, str], cwd: Path
) -> Iterator[subprocess.Popen]:
    """`python -m WORDS`, with no input or output. It ends with the block, as does all that it started."""
    paths = [_PACKAGES, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    variables = {**variables, "PYTHONPATH": os.pathsep.join(str(Path(path).absolute()) for path in paths)}

    def start(*words: object, stdin: int, cwd: Path | None = None) -> subprocess.Popen:
        return subprocess.Popen(
            [sys.executable, *map(str, words)],
            cwd=cwd,
            env=variables,
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    with start("-I", "-S", _keeper.__file__, scratch, stdin=subprocess.PIPE) as guard:
        try:
            # With -P, a student's random.py or zoo/ does not replace the real one.
            with start("-P", "-m", *words, stdin=subprocess.DEVNULL, cwd=cwd) as process:
                try:
                    assert guard.stdin
                    os.write(guard.stdin.fileno(), str(process.pid).encode())
                    yield process
                finally:
                    _keeper.end_group(process.pid)
        finally:
            guard.kill()
