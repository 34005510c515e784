"""Texts for others to read, and a command whose reader has left, as in `zoo list | head -1`."""

import os
import subprocess
from pathlib import Path

import pytest

from common._messages import exit_status, table_lines, without_absolute_paths
from tests.helpers import ZOO


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{here}/runs/1 repeats {here}.", "runs/1 repeats .."),
        ("--env {home}/rl/maze.py:Maze in {home}", "--env ~/rl/maze.py:Maze in ~"),
        ('File "/home/ada/rl/maze.py", line 3', 'File "maze.py", line 3'),
        ("track=/mnt/ada/a.txt,/Users/Ada L/b.txt", "track=a.txt,b.txt"),
        ("No such folder: '/home/ada'", "No such folder: ''"),
        (r"C:\Users\Ada L\rl\maze.py failed", "maze.py failed"),
        (r"['C:\\Users\\ada\\a.txt', \\server\ada\b.txt]", "['a.txt', b.txt]"),
        ("w/o 1/2 zoo/Maze-v0 (a+b)/c/d https://example.org/a/b", None),
    ],
)
def test_a_text_for_others_has_no_absolute_path(monkeypatch, text, expected):
    monkeypatch.setenv("HOME", "/srv/people/grace")
    assert without_absolute_paths(text.format(here=Path.cwd(), home=Path.home())) == (expected or text)


def test_a_tables_columns_line_up():
    assert table_lines([("a", "1", "x"), ("bcd", "20", "")], "<><") == ["a     1  x", "bcd  20"]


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
