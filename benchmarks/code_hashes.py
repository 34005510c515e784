"""Renews the table of code hashes by measurement: python -m benchmarks.code_hashes.

It runs the probes with the working tree and with the commit that last wrote the table. An algorithm keeps its
code hash if they give the same numbers, and no default or preset has changed. Otherwise sweeps repeat its
runs, and comparisons keep the old runs apart from the new. Each call starts from the committed table.
"""

import argparse
import dataclasses
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from common.runner.folder.computer import processor, versions
from common.runner.loading.algorithm import find_algorithm
from common.runner.loading.code_hash import (
    TABLE,
    Table,
    combined,
    file_fingerprints,
    kit_fingerprint,
    kit_sources,
)
from common.runner.loading.imports import ZOO_PACKAGES
from common.runner.loading.source import digest

from .measuring import CHECKOUT

_PROBES = Path(__file__).with_name("probes.py")
_MEASURED = CHECKOUT / "outputs" / ".probes"  # So that a second call with other flags takes only seconds.
_KIT = "kit"


class Tree:
    """The code of one commit, or of the working tree."""

    def __init__(self, root: Path) -> None:
        self.root = root
        sources = kit_sources(root / "common")
        self.files = file_fingerprints(sources, {})
        self.kit = kit_fingerprint(sources, self.files)
        folders = sorted(path.parent for path in root.glob("algos/*/main.py"))
        self.folders = {folder.name: find_algorithm(folder).exact_hash for folder in folders}

    def unlisted(self, table: Table) -> list[str]:
        """The parts whose code is not the one in the table."""
        names = sorted(self.folders.keys() | table.folders.keys())
        edited = [name for name in names if self.folders.get(name) != table.folders.get(name)]
        return edited if self.kit == table.kit else [_KIT, *edited]

    def probe(self, names: Sequence[str], folders_of: "Tree") -> dict[str, Any]:
        """Runs those algorithms of a tree, which may be another one, with this tree's kit."""
        shared = [*(self.root / name for name in ZOO_PACKAGES if name != "algos"), _PROBES]
        setting = combined(_content(shared), processor(), str(versions()))
        folders = {name: folders_of.root / "algos" / name for name in names}
        files = {name: _MEASURED / f"{name}-{combined(setting, folders_of.folders[name])}" for name in names}
        if missing := [name for name in names if not files[name].exists()]:
            _MEASURED.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory() as scratch:
                out = Path(scratch, "probes.json")
                words = [sys.executable, "-P", _PROBES, out, *(folders[name] for name in missing)]
                environment = os.environ | {"PYTHONPATH": str(self.root), "OMP_NUM_THREADS": "1"}
                subprocess.run(words, cwd=scratch, env=environment, check=True)
                for name, found in json.loads(out.read_text()).items():
                    files[name].write_text(json.dumps(found))
        return {name: json.loads(file.read_text()) for name, file in files.items()}


def _content(places: Iterable[Path]) -> str:
    paths = [path for place in places for path in [place, *sorted(place.rglob("*"))] if path.is_file()]
    counted = [path for path in paths if "__pycache__" not in path.parts and path.name != TABLE.name]
    return digest({f"{number} {path.name}": path.read_bytes() for number, path in enumerate(counted)})


def git(*words: str) -> str:
    result = subprocess.run(["git", *words], cwd=CHECKOUT, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"git {words[0]} failed: {result.stderr.strip()}")
    return result.stdout.strip()


def checked_out(commit: str, scratch: Path) -> Tree:
    archive = scratch / "commit.zip"
    git("archive", f"--output={archive}", commit, *ZOO_PACKAGES)
    with zipfile.ZipFile(archive) as files:
        files.extractall(scratch)
    return Tree(scratch)


def differences(old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The name of each, and what it is. A new setting, preset, probe or logged number is none."""
    if error := old.get("error") or old["probes"]["default"].get("error"):
        yield "unmeasured", f"the earlier code does not run here: {error}"
        return
    for setting, value in old["defaults"].items():
        if (now := new["defaults"].get(setting, "removed")) != value:
            yield f"default/{setting}", f"{value} → {now}"
    for env, preset in old["presets"].items():
        own = new["presets"].get(env, {})
        before, after = old["defaults"] | preset, new["defaults"] | own
        for setting in sorted((preset.keys() | own.keys()) & before.keys() & after.keys()):
            if before[setting] != after[setting]:
                yield f"preset/{env}/{setting}", f"{before[setting]} → {after[setting]}"
    for probe, numbers in old["probes"].items():
        found = new["probes"].get(probe)
        if found is None or "error" in numbers:
            continue
        if "error" in found:
            yield f"probe/{probe}", f"it now fails: {found['error']}"
        elif changed := [name for name in numbers if numbers[name] != found.get(name)]:
            more = f" and {len(changed) - 3} more" if len(changed) > 3 else ""
            yield f"probe/{probe}", f"other {', '.join(changed[:3])}{more}"


def measure(old: Tree, new: Tree) -> tuple[dict[str, str], set[str]]:
    """The differences by name, and the names of those that the kit causes in a user's copy of a folder."""
    kept = [name for name in new.folders if name in old.folders]
    edited = [name for name in kept if new.folders[name] != old.folders[name]]
    names = edited if new.kit == old.kit else kept
    print(f"Measuring {len(names)} of the {len(new.folders)} algorithms.", flush=True)
    before, after = old.probe(names, old), new.probe(names, new)
    for name, now in after.items():
        if error := now.get("error") or now["probes"]["default"].get("error"):
            sys.exit(f"{name} does not run, so the table stays as it is. {error}")
    found = {f"{name}/{key}": text for name in names for key, text in differences(before[name], after[name])}
    of_kit = {key for key in found if key.partition("/")[0] not in edited}
    # Where the folder has changed too, the earlier folder shows what the kit does alone.
    # A copy that now stops with an error gives no results that could be mixed up.
    for name, now in new.probe([] if new.kit == old.kit else edited, old).items():
        if "error" not in now:
            running = {probe: numbers for probe, numbers in now["probes"].items() if "error" not in numbers}
            for key, text in differences(before[name], now | {"probes": running}):
                found[f"copy/{name}/{key}"] = text
                of_kit.add(f"copy/{name}/{key}")
    return found, of_kit


def renewed(table: Table, tree: Tree, changed: set[str], kit_changed: bool) -> Table:
    """Those algorithms get a new code hash, and so does each that the table lacks."""
    hashes = {}
    for name, folder in tree.folders.items():
        last = table.code_hashes.get(name, "")
        hashes[name] = last if last and name not in changed else combined(last, folder, tree.kit)
    if kit_changed:
        return Table(tree.kit, combined(table.kit_results, tree.kit), tree.folders, hashes, {}, tree.files)
    replaced = {name: old for name, old in table.folders.items() if old != tree.folders.get(name)}
    copies = table.copies | {old: table.code_hashes[name] for name, old in replaced.items()}
    return Table(tree.kit, table.kit_results, tree.folders, hashes, copies, tree.files)


def _flags(words: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.code_hashes", description=__doc__)
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--since", metavar="COMMIT", help="measure against this commit instead")
    parser.add_argument(
        "--changed",
        metavar="NAME",
        help=f"algorithms whose results have changed in a way that the probes miss; {_KIT}: all, users' too",
        **several,
    )
    parser.add_argument(
        "--covered",
        metavar="DIFFERENCE",
        help="listed differences that come from a setting, of which a stored run has its own value; "
        "* stands for any text",
        **several,
    )
    return parser.parse_args(words)


def main(words: Sequence[str] | None = None) -> None:
    flags, place = _flags(words), TABLE.relative_to(CHECKOUT.resolve()).as_posix()
    table, tree = Table(**json.loads(git("show", f"HEAD:{place}"))), Tree(CHECKOUT)
    if unknown := set(flags.changed) - {*tree.folders, _KIT}:
        sys.exit(f"--changed takes bundled algorithms or {_KIT}, and {min(unknown)} is neither.")
    commit = flags.since or git("log", "-1", "--format=%h", "--", place)
    with tempfile.TemporaryDirectory() as scratch:
        earlier = checked_out(commit, Path(scratch))
        if not flags.since and (parts := earlier.unlisted(table)):
            sys.exit(
                f"Commit {commit} wrote the table, but its {', '.join(parts)} had other code. "
                "Name an earlier commit whose table was up to date, with --since."
            )
        found, of_kit = measure(earlier, tree)

    covered = set()
    for pattern in flags.covered:
        if not (matches := {key for key in found if fnmatchcase(key, pattern)}):
            sys.exit(f"--covered {pattern} names no difference. Run the command without it to list them.")
        covered |= matches
    for key, text in found.items():
        print(f"{key}: {text}" + (" (covered by settings)" if key in covered else ""))
    changed = {key.partition("/")[0] for key in found.keys() - covered} | set(flags.changed)
    if _KIT in changed:
        changed |= tree.folders.keys()
    kit_changed = _KIT in changed or (tree.kit != earlier.kit and bool(of_kit - covered))
    new = renewed(table, tree, changed, kit_changed)
    TABLE.write_bytes(json.dumps(dataclasses.asdict(new), indent=2).encode() + b"\n")

    if names := [name for name, each in new.code_hashes.items() if each != table.code_hashes.get(name)]:
        print(f"New code hashes: {' '.join(names)}. Commit, and make their reference results again.")
    else:
        print("Every bundled algorithm keeps its code hash.")
    if kit_changed:
        print("The kit has changed results, so users' own folders get new code hashes.")


if __name__ == "__main__":
    main()
