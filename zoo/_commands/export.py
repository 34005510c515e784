"""Writes a run's policy as an ONNX graph, from the environment's observation to its action."""

import importlib.util
from contextlib import closing
from pathlib import Path
from typing import Any

from common.errors import UsageError
from common.runner import Parser
from envs._errors import install_line

from ._shared import add_run_flags


def add_flags(parser: Parser) -> None:
    add_run_flags(parser)
    parser.add_argument("--out", metavar="FILE.onnx", required=True, help="the file to write")


def run(run: str, algo: str | None, out: str, **overrides: Any) -> None:
    path = Path(out).expanduser()
    if path.suffix.lower() != ".onnx":
        raise UsageError("--out names a file that ends in .onnx.")
    if not all(map(importlib.util.find_spec, ("onnx", "onnxscript", "onnxruntime"))):
        raise UsageError(f"zoo export needs the export extra. {install_line('export')}")
    from common.runner import as_run, open_env, open_run

    from .._export import export

    stored = open_run(run, "export", algo, **overrides)
    with closing(open_env(stored.request)) as env:
        lines = export(as_run(stored), env, path)
    if wrappers := [each for each in stored.request.config.wrapper if "Normalize" not in each]:
        lines.append(f"The graph stands outside these wrappers, so keep them: {' '.join(wrappers)}")
    print(*lines, f"Graph: {path}", sep="\n")
