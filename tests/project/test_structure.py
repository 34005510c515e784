"""The rules of the design."""

import ast
import re
import sys

import pytest

from tests.helpers import ALGOS, ROOT, run_process

LAYERS = ["envs", "common", "algos", "zoo"]


def imports(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            module = ".".join([*base, *filter(None, [node.module])])
            yield from ((module, alias.name) for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_go_one_way(layer):
    found = {(path, module) for path in (ROOT / layer).rglob("*.py") for module, _ in imports(path)}
    assert found
    above = [*LAYERS[LAYERS.index(layer) + 1 :], "tests", "benchmarks"]
    assert not [(path, module) for path, module in found if module.split(".")[0] in above]


@pytest.mark.parametrize("algo", ALGOS)
def test_a_folder_stands_alone_on_the_public_part_of_common(algo):
    public = (ROOT / "docs" / "api.md").read_text()
    for path in (ROOT / "algos" / algo).glob("*.py"):
        assert not re.search(r"^\s*(from|import) algos", path.read_text(), re.MULTILINE)
        for module, name in imports(path):
            assert not module.startswith("algos") or module.split(".")[:2] == ["algos", algo]
            if module.startswith("common"):
                assert re.search(rf"`{module}`.*`{name}\b", public), (
                    f"docs/api.md does not list {module}.{name}"
                )


@pytest.mark.parametrize("algo", ALGOS)
def test_an_algorithm_reads_at_one_sitting(algo):
    folder = ROOT / "algos" / algo
    assert sum(len((folder / name).read_text().splitlines()) for name in ("agent.py", "main.py")) <= 300
    for function in re.findall(r"^def (\w+)", (folder / "agent.py").read_text(), re.MULTILINE):
        assert f"`{function}`" in (folder / "README.md").read_text()


def test_tables_help_and_refusals_never_import_torch():
    script = """
import sys
from zoo._cli import main
assert main(["list"]) == main(["reproduce"]) == 0
assert main(["train", "ppo", "--lr", "-1"]) == main(["train", "ppo", "--env", "Nothing-v0"]) == 2
assert main(["train", "td3", "--env", "CartPole-v1"]) == 2
for algo in ["random_agent", "value_iteration", "q_learning", "double_q_learning", "sarsa", "monte_carlo"]:
    assert main(["train", algo, "--steps", "10", "--eval-episodes", "1"]) == 0
try:
    main(["train", "dqn", "--help"])
except SystemExit:
    assert "torch" not in sys.modules
    print("no torch")
"""
    result = run_process(sys.executable, "-c", script)
    assert result.stdout.endswith("no torch\n"), result.stderr
