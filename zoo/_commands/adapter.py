"""Writes a language model's LoRA weights as an adapter that peft loads."""

from pathlib import Path
from typing import Any

from common.runner import Parser

from ._shared import add_run_flags


def add_flags(parser: Parser) -> None:
    add_run_flags(parser)
    parser.add_argument("--out", required=True, metavar="DIR", help="a new folder")


def run(run: str, algo: str | None, out: str, **overrides: Any) -> None:
    from common.runner import as_run, open_run

    trained = as_run(open_run(run, "adapter", algo, **overrides))
    trained.save_adapter(out)
    print(f"{out} holds an adapter for {trained.config.model}. Load it in float32, as it was trained:")
    print(f"peft.AutoPeftModelForCausalLM.from_pretrained({out!r}, dtype=torch.float32)")
    if Path(trained.config.model).is_dir():
        print(f"peft looks for the folder {Path(trained.config.model).name} in the working directory.")
