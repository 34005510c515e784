"""All that the lab knows and runs. Every open page shows this one state."""

from contextlib import ExitStack
from pathlib import Path

from common.runner import Algorithm

from .catalogue import Catalogue
from .form import Form
from .helper import Helper
from .sessions import Comparing, Playing, Stepping
from .trainings import Trainings
from .work.runs import warm_up


class Lab:
    def __init__(self, own: list[Algorithm], out: Path) -> None:
        self.out, self.catalogue = out, Catalogue(own)
        self.form = Form(self.catalogue)
        self.trainings = Trainings(self.catalogue, out)
        self.viewer = Helper()  # It plays stored agents.
        self.stepping = Stepping(self.catalogue)
        self.comparing = Comparing(out)
        self.playing = Playing(self.catalogue, out, self.viewer)

    def warm_up(self) -> None:
        """Importing torch takes seconds, and the first run should not wait for it."""
        self.trainings.warm_up()
        self.viewer.begin(warm_up)

    def close(self) -> None:
        with ExitStack() as stack:
            for part in (self.trainings, self.viewer, self.stepping.helper, self.playing.helper):
                stack.callback(part.close)
