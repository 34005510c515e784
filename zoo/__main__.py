import sys
from pathlib import Path

if __name__ == "__main__":
    # `python -m` looks in the current folder first, where a user's `envs` or `common` would hide the zoo's.
    here = Path(sys.path[0]).resolve()
    hides = any((here / name).is_dir() or (here / f"{name}.py").is_file() for name in ("common", "envs"))
    if hides and here != Path(__file__).resolve().parents[1]:
        sys.path.append(sys.path.pop(0))

    from ._cli import main

    sys.exit(main())
