"""Finds and loads a Hugging Face model: as safetensors, and never with code that the model brings."""

import hashlib
import importlib.util
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from ._errors import BadInput, install_line

_FILES = ["config.json", "generation_config.json", "model*.safetensors*", "*token*", "vocab.*", "merges.txt"]
_FILES += ["*.jinja", "*.model"]


def require_llm_extra() -> None:
    if not all(map(importlib.util.find_spec, ("transformers", "peft"))):
        raise BadInput(f"Language models need the llm extra. {install_line('llm')}")


def find_model(name: str, revision: str = "") -> tuple[str, str]:
    """The folder that holds the model, and its revision: a commit, or else a fingerprint of the folder."""
    require_llm_extra()
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        found = hashlib.sha256()
        for path in sorted({path for files in _FILES for path in folder.glob(files) if path.is_file()}):
            with path.open("rb") as file:
                found.update(hashlib.file_digest(file, "sha256").digest())
        revision = found.hexdigest()[:12]
    elif folder.is_absolute():
        raise BadInput(f"There is no folder {name}. Name the model's folder with --model.")
    else:
        folder = _download(name, revision)
        revision = folder.name
    if not (folder / "config.json").is_file() or not any(folder.glob("model*.safetensors")):
        raise BadInput(f"The model {name} needs a config.json and its weights as model.safetensors.")
    return str(folder), revision


@cache
def _download(name: str, revision: str) -> Path:
    from huggingface_hub import errors, snapshot_download

    try:
        with quietly():
            return Path(snapshot_download(name, revision=revision or None, allow_patterns=_FILES))
    except errors.HFValidationError:
        raise BadInput(f"The model {name!r} is neither a folder nor a Hugging Face name.") from None
    except errors.RevisionNotFoundError:
        raise BadInput(f"The model {name} has no revision {revision}.") from None
    except errors.RepositoryNotFoundError:
        raise BadInput(f"There is no folder {name}, and Hugging Face gives no such model.") from None
    except Exception as error:
        raise BadInput(
            f"The model {name} is not on this computer, and cannot be downloaded ({type(error).__name__}). "
            "Check its name and the network, or give a folder that holds it."
        ) from None


def load_model(folder: str, kind: str) -> tuple[Any, Any]:
    """The frozen network in float32, and its tokenizer. `kind` names one of transformers' Auto classes."""
    import torch
    import transformers

    safely: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
    try:
        with quietly(), torch.random.fork_rng(devices=[]):
            network, report = getattr(transformers, kind).from_pretrained(
                folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **safely
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
    except Exception as error:
        cause = " ".join(str(error).split())
        if "trust_remote_code" in cause:
            cause = "it needs code of its own, which the zoo never runs"
        raise BadInput(f"The model in {folder} cannot be loaded: {cause:.200}") from None
    if report["missing_keys"]:
        raise BadInput(f"The model in {folder} is of another kind: it lacks {min(report['missing_keys'])}.")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise BadInput(f"The model in {folder} has no tokenizer. Save that into the same folder.")
    return network.requires_grad_(False).eval(), tokenizer


@contextmanager
def quietly() -> Iterator[None]:
    """Without the libraries' notes, and without their progress bars unless a terminal shows them."""
    from huggingface_hub import logging as hub_logging
    from transformers.utils import logging

    levels, bars = (logging.get_verbosity(), hub_logging.get_verbosity()), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    hub_logging.set_verbosity_error()
    with warnings.catch_warnings(action="ignore"):
        if not sys.stderr.isatty():
            logging.disable_progress_bar()
        try:
            yield
        finally:
            logging.set_verbosity(levels[0])
            hub_logging.set_verbosity(levels[1])
            if bars:
                logging.enable_progress_bar()
