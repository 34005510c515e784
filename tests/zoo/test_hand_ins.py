"""`zoo grade` finds the homework in what platforms and students' computers deliver."""

import io
import tarfile
import zipfile
from pathlib import Path

import pytest

from common.errors import UsageError
from common.runner.loading.algorithm import find_algorithm
from zoo._grade.hand_ins import find_homework, hand_ins

ORIGINALS = find_algorithm("q_learning").sources
MINE, OTHER = (ORIGINALS["agent.py"] + note for note in (b"# Mine.", b"# Another."))
LOOP = ORIGINALS["main.py"] + b"# Mine."
BLACKBOARD = "hw1_s42_attempt_2026-10-01-09-30-00"


def whole(folder, agent=MINE):
    return {folder + name: text for name, text in (ORIGINALS | {"agent.py": agent}).items()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    return content.getvalue()


def delivered(files):
    for name, text in files.items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_bytes(text)
    return hand_ins(sorted(map(str, Path("in").iterdir())))


def homework(hand_in, needed="agent.py"):
    return {str(path): text for path, text in find_homework(hand_in, ORIGINALS, needed).files.items()}


CLEAR = {
    "Extract all": whole("a/homework/homework/"),
    "a Mac's folder": whole("a/hw/") | {"a/hw/._agent.py": b"\0", "a/__MACOSX/hw/agent.py": b"\0"},
    "spare copies": whole("a/") | whole("a/old/", OTHER) | {"a/agent (1).py": OTHER, "a/data.zip": b"?"},
    "a virtual environment": whole("a/hw/") | whole("a/env/lib/site-packages/algos/sarsa/", OTHER),
    "one file": {"a/agent.py": MINE},
    "one file of another name": {"a/Homework 1.PY.txt": MINE, "a/notes.py": b"def td_target(): ..."},
    "a second upload": {"a/agent-1.py": MINE, "a/main.py": LOOP},
    "Moodle's zip": {"Ann Lee_7_assignsubmission_file_/hw.zip": zipped(whole("hw/"))},
    "a zip and its folder": whole("a/hw/") | {"a/hw.zip": zipped(whole("hw/"))},
    "a zip in a zip": {"a.ZIP": zipped({"hw.zip": zipped(whole(""))})},
    "PowerShell's zip": {"a.zip": zipped({"hw\\": b""} | whole("hw\\"))},
    "a Mac's tar file": {"a.tar.gz": tarred(whole("./hw/") | {"./hw/._agent.py": b"\0"})},
    "Blackboard's zip and receipt": {
        f"{BLACKBOARD}_hw.zip": zipped(whole("")),
        f"{BLACKBOARD}.txt": b"Name:",
    },
}


@pytest.mark.parametrize("kind", CLEAR)
def test_the_homework_is_found(kind):
    (hand_in,) = delivered(CLEAR[kind])
    assert homework(hand_in)["agent.py"] == MINE


@pytest.mark.parametrize(
    ("agent", "loop", "classmate"),
    [
        (f"{BLACKBOARD}_agent.py", f"{BLACKBOARD}_main.py", "hw1_s43_attempt_2026-10-01-09-30-00_agent.py"),
        ("lee_LATE_123_456_agent-1.py", "lee_LATE_123_457_main-1.py", "lee_124_458_agent.py"),
        ("L_7_assignsubmission_file_agent.py", "L_7_assignsubmission_file_main.py", "M_8_agent.py"),
    ],
)
def test_a_flat_download_gives_one_hand_in_for_each_student(agent, loop, classmate):
    found = {Path(each.name).name: each for each in delivered({agent: MINE, loop: LOOP, classmate: OTHER})}
    assert found.keys() == {agent, classmate}
    assert (homework(found[agent])["agent.py"], homework(found[agent])["main.py"]) == (MINE, LOOP)
    assert homework(found[classmate])["agent.py"] == OTHER and "main.py" not in homework(found[classmate])


def test_archives_whose_names_begin_alike_stay_apart():
    assert len(delivered({f"cs_101_2026_{name}.zip": zipped(whole("")) for name in "ab"})) == 2


def test_a_loop_may_come_alone():
    (hand_in,) = delivered({"a/main (2).py": LOOP})
    assert homework(hand_in, "main.py")["main.py"] == LOOP


UNCLEAR = {
    "two folders": (whole("a/v1/") | whole("a/v2/", OTHER), "any of v1/agent.py, v2/agent.py"),
    "two uploads": ({"a/agent.py": OTHER, "a/agent-1.py": MINE}, "any of agent-1.py, agent.py"),
    "two loops": (
        {"a/agent.py": MINE, "a/main-1.py": LOOP, "a/main-2.py": ORIGINALS["main.py"]},
        "main.py could be",
    ),
    "a file beside a zip": ({"a/agent.py": MINE, "a/hw.zip": zipped(whole("", OTHER))}, "could be"),
    "no code": ({"a/report.pdf": b"%PDF"}, "no agent.py"),
    "a cut zip": ({"a.zip": zipped(whole(""))[:-40]}, "cannot be unpacked"),
    "a cut tar file": ({"a.tgz": tarred(whole(""))[:-400]}, "cannot be unpacked"),
    "bzip2": ({"a.zip": zipped(whole(""), zipfile.ZIP_BZIP2)}, "unusual way"),
    "a path upwards": ({"a.zip": zipped(whole("../"))}, "leaves its folder"),
    "a path from the root": ({"a.tgz": tarred(whole("/hw/"))}, "leaves its folder"),
    "a drive": ({"a.zip": zipped(whole("hw\\C:"))}, "leaves its folder"),
}


@pytest.mark.parametrize("kind", UNCLEAR)
def test_there_is_no_guess(kind):
    files, reason = UNCLEAR[kind]
    (hand_in,) = delivered(files)
    with pytest.raises(UsageError, match=reason):
        homework(hand_in)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_unpacks_only_so_far(pack, monkeypatch):
    monkeypatch.setattr("zoo._grade.unpacking._MOST_BYTES", 2**20)
    name = "a.zip" if pack is zipped else "a.tgz"
    inner = pack({"zeros.py": bytes(400_000)})
    (hand_in,) = delivered({name: pack(whole("hw/") | {f"{number}{name}": inner for number in range(3)})})
    with pytest.raises(UsageError, match="more than 1 MB"):
        homework(hand_in)


def test_a_link_does_not_bring_in_the_teachers_files():
    (hand_in,) = delivered(whole("a/"))
    Path("solutions.txt").write_text("Private.")
    Path("in/a/notes.txt").symlink_to(Path("solutions.txt").resolve())
    assert homework(hand_in).keys() == ORIGINALS.keys()
