"""A command whose reader has left, as in `zoo list | head -1`."""

import os
import subprocess

import pytest

from common._messages import exit_status
from tests.helpers import ZOO


@pytest.mark.parametrize(("words", "unbuffered"), [("list", ""), ("list", "1"), ("train sarsa --help", "")])
def test_a_closed_pipe_ends_a_command_without_a_word(monkeypatch, words, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        result = subprocess.run([*ZOO, *words.split()], stdout=pipe, stderr=subprocess.PIPE, timeout=600)
    assert (result.returncode, result.stderr) == (141, b"")


def test_a_broken_pipe_of_the_users_own_keeps_its_traceback():
    def work():
        raise BrokenPipeError(32, "The simulator has left.")

    with pytest.raises(BrokenPipeError):
        exit_status(work)
