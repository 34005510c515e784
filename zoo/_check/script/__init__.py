"""`zoo check SCRIPT.py`: watches an ordinary Gymnasium script learn, and holds what it does to the laws.

`watching` runs it, with `world` in place of its environments, while `log` and `networks` take notes.
`judging` then puts the laws to those notes. All that happens in another process.
"""

import ast
import os
import pickle
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from common.errors import UsageError
from common.runner import did_you_mean

from ..._guarded import guarded_python
from ..report import CheckReport, Page
from .findings import FAMILIES, Finding, Verdict
from .process import Job
from .report import script_report
from .world import LONG, SHORT, Pace

_SECONDS, _FOR_START_AND_LAWS, _REAL_SECONDS = 25, 25, 5
_LARGEST_SCRIPT, _LARGEST_BESIDE, _MOST_BESIDE = 1_000_000, 5_000_000, 300
Runner = Callable[[Job], None]


def run_in_process(job: Job) -> None:
    own = {"MPLBACKEND": "agg", "WANDB_MODE": "disabled", "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    own |= dict.fromkeys(("MPLCONFIGDIR", "TMPDIR", "TORCHINDUCTOR_CACHE_DIR"), str(job.scratch))
    (order := job.scratch / "job").write_bytes(pickle.dumps(job))
    words = f"{__name__}.start", order
    with (
        guarded_python(words, job.scratch, os.environ | own, job.scratch) as process,
        suppress(subprocess.TimeoutExpired),
    ):
        process.wait(job.seconds + _FOR_START_AND_LAWS)


def check_script(
    script: Path,
    like: str | None = None,
    seed: int = 1,
    arguments: Sequence[str] = (),
    seconds: float = _SECONDS,
    echo: bool = False,
    run: Runner = run_in_process,
) -> CheckReport:
    like = "policy_gradient" if like == "reinforce" else like
    if like is not None and like not in FAMILIES:
        raise UsageError(
            f"A script can be --like {', '.join(FAMILIES)}, and not {like}. {did_you_mean(like, FAMILIES)}"
        )
    _expect_python(script)

    def attempt(pace: Pace | None, seconds: float) -> Verdict:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            job = Job(
                _copy(script, Path(scratch).resolve()),
                Path(scratch).resolve(),
                list(arguments),
                pace,
                seed,
                seconds,
                like,
            )
            run(job)
            if job.answer.exists():
                return pickle.loads(job.answer.read_bytes())
        return Verdict(
            findings=[
                Finding(
                    "running",
                    "untested",
                    "It hangs without stepping its environment, or ends its process.",
                    decisive=True,
                )
            ]
        )

    start = time.monotonic()
    verdict = attempt(SHORT, seconds)
    lacking = any(each.result == "untested" for each in verdict.findings)
    if lacking and verdict.ended_early and verdict.watched and not verdict.fault:
        longer = attempt(LONG, max(_REAL_SECONDS, seconds - (time.monotonic() - start)))
        verdict = longer if longer.is_conclusive else verdict
    if (error := verdict.error) and not verdict.fault:
        is_ours = error.text.startswith(
            ("ModuleNotFoundError", "PermissionError", "FileNotFoundError", "EOFError", "SystemExit")
        )
        again = None if is_ours else attempt(None, _REAL_SECONDS).error
        repeats = again is not None and again.place == error.place
        text = (
            error.text if is_ours or repeats else f"{error.text} It did not stop so in its real environment."
        )
        verdict.findings.append(
            error._replace(
                result="FAILED" if repeats else "untested", text=text, decisive=not verdict.is_conclusive
            )
        )
    return script_report(script.name, verdict, Page(echo))


def _expect_python(script: Path) -> None:
    try:
        if script.stat().st_size > _LARGEST_SCRIPT:
            raise UsageError(f"{script} is larger than 1 MB.")
        ast.parse(script.read_bytes(), script.name)
    except OSError as error:
        raise UsageError(f"Cannot read {script}: {error.strerror}.") from None
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"{script} is not valid Python in UTF-8: {error}.") from None


def _copy(script: Path, scratch: Path) -> Path:
    """With the small files beside it, which it may import or read, and the folders that it may write into."""
    folder = scratch / "script"
    folder.mkdir()
    beside = [
        each
        for pattern in ("[!.]*", "[!.]*/[!.]*")
        for each in sorted(script.parent.glob(pattern), key=lambda each: each.suffix != ".py")[:_MOST_BESIDE]
    ]
    for path in beside:
        with suppress(OSError):
            if path.is_dir():
                (folder / path.relative_to(script.parent)).mkdir()
            elif path.is_file() and path.stat().st_size <= _LARGEST_BESIDE:
                shutil.copyfile(path, folder / path.relative_to(script.parent))
    return Path(shutil.copyfile(script, folder / script.name))
