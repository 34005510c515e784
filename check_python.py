"""Says in one line why this Python cannot install the pinned packages. `make` runs it before installing.

With the argument "robot", it checks for that extra. It has to run on old Pythons too.
"""

import platform
import sys
import sysconfig

OLDEST, NEWEST = (3, 11), (3, 14)  # As in pyproject.toml and the README.
# For which the pinned torch has wheels. A glibc or macOS must be at least this new.
SYSTEMS = {
    ("Linux", "x86_64"): "glibc 2.28",
    ("Linux", "aarch64"): "glibc 2.28",
    ("Darwin", "arm64"): "macOS 14",
    ("Windows", "AMD64"): "",
}


def numbers(version):
    return [int(part) for part in version.split(".") if part.isdigit()]


def zoo_problem():
    if not OLDEST <= sys.version_info[:2] <= NEWEST or platform.python_implementation() != "CPython":
        text = "Study Zoo needs CPython {0}.{1} to {2}.{3}, not {name} {found}: make PYTHON=python{2}.{3}"
        name, found = platform.python_implementation(), platform.python_version()
        return text.format(*OLDEST + NEWEST, name=name, found=found)
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "Study Zoo needs the usual build of Python, not the free-threaded one: make PYTHON=python3.14"
    system = platform.system(), platform.machine()
    if system not in SYSTEMS:
        return (
            "Study Zoo needs PyTorch, which has no build for {} on {}. "
            "It has them for Linux, 64-bit Windows, and Macs with Apple silicon and an arm64 Python."
        ).format(*system)
    found = platform.mac_ver()[0] if system[0] == "Darwin" else platform.libc_ver()[1]
    if numbers(found) < numbers(SYSTEMS[system].partition(" ")[2]):
        return "Study Zoo needs PyTorch, whose builds need " + SYSTEMS[system] + " or later."
    return None


def robot_problem():
    """On Linux, ManiSkill needs mplib, which has wheels for no other machine or later Python."""
    if platform.system() == "Linux" and (sys.version_info[:2] > (3, 12) or platform.machine() != "x86_64"):
        return "On Linux, the robot extra needs Python 3.11 or 3.12 on x86_64."
    return None


if __name__ == "__main__":
    sys.exit(robot_problem() if sys.argv[1:] == ["robot"] else zoo_problem())
