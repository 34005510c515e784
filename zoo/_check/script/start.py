"""Where a script's process begins."""

import pickle
import sys
from pathlib import Path

from .process import work

if __name__ == "__main__":
    work(pickle.loads(Path(sys.argv[1]).read_bytes()))
