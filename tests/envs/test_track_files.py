"""Track files in the layouts that courses hand out."""

from pathlib import Path

import pytest

import zoo

MAP = "########\n#####FF#\n#####..#\n#S.....#\n########\n"
DIGITS = "1 1 1 1 1 1\n1 0 0 0 3 1\n1 0 0 1 1 1\n1 2 2 1 1 1\n1 1 1 1 1 1"


def best_return(text):
    Path("track.txt").write_text(text)
    arguments = {"track": "track.txt", "noise": 0}
    run = zoo.train("value_iteration", "zoo/Racetrack-v0", env_args=arguments, save=False, quiet=True)
    return run.summary["eval_mean"]


@pytest.mark.parametrize("size", ["5,8\n", "\n5 8\n\n", "8x5\n"])
def test_a_size_line_that_fits_the_map_is_skipped(size):
    assert best_return(size + MAP) == -4  # Two moves to the right, and two up.


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("6,8\n" + MAP, "line 1: the size line '6,8' does not fit the 5 rows and 8 columns"),
        ("5,8\n" + MAP.replace("S.", "S?"), "line 5, column 3: unknown character '?'"),
        (DIGITS, "line 1, column 1: unknown character '1'. A track holds # (wall), . (track), S"),
    ],
)
def test_a_wrong_size_or_a_map_of_digits_is_refused(refused, text, message):
    Path("track.txt").write_text(text)
    assert message in refused("train", "monte_carlo", "--env-args", "track=track.txt")


def test_a_file_in_an_old_code_page_is_refused_with_its_line(refused):
    Path("track.txt").write_bytes(MAP.replace("S.", "S·").encode("cp1252"))
    assert "line 4: a character is not UTF-8" in refused(
        "train", "monte_carlo", "--env-args", "track=track.txt"
    )


def test_a_map_of_digits_works_once_it_is_rewritten():
    assert best_return(DIGITS.translate(str.maketrans("1023", "#.SF", " "))) == -3
