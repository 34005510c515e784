"""The rules of the design that import-linter cannot hold. Its own are in pyproject.toml."""

import ast
import importlib.metadata
import re
import sys
import tomllib
from pathlib import Path

import pytest

from benchmarks import readme
from tests.helpers import ALGOS, ROOT, having, run_process
from zoo import _commands


def imports(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            module = ".".join([*base, *filter(None, [node.module])])
            yield from ((module, alias.name) for alias in node.names)


@pytest.mark.parametrize("algo", ALGOS)
def test_a_folder_stands_alone_on_the_public_part_of_common(algo):
    public = (ROOT / "docs" / "api.md").read_text()
    for path in (ROOT / "algos" / algo).glob("*.py"):
        assert not re.search(r"^\s*(from|import) algos", path.read_text(), re.MULTILINE)
        for module, name in imports(path):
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
    tabular = having(lambda each: each.spaces.observations in ("index", "bounded", "any"))
    script = f"""
import sys
import zoo
from zoo._cli import main
assert main(["list"]) == main(["reproduce"]) == 0
assert main(["train", "ppo", "--lr", "-1"]) == main(["train", "ppo", "--env", "Nothing-v0"]) == 2
assert main(["train", "td3", "--env", "CartPole-v1"]) == 2
assert main(["train", "sarsa", "--steps", "10", "--eval-episodes", "1"]) == 0
for algo in {tabular}:
    zoo.train(algo, steps=10, eval_every=0, eval_episodes=1, save=False)
try:
    main(["train", "dqn", "--help"])
except SystemExit:
    assert "torch" not in sys.modules
    print("no torch")
"""
    result = run_process(sys.executable, "-c", script)
    assert result.stdout.endswith("no torch\n"), result.stderr


def test_every_run_time_dependency_is_used_by_the_product():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    files = [
        path for package in ("algos", "common", "envs", "zoo") for path in (ROOT / package).rglob("*.py")
    ]
    modules = {module.partition(".")[0] for path in files for module, _ in imports(path)}
    providers = importlib.metadata.packages_distributions()
    used = {name.lower().replace("_", "-") for module in modules for name in providers.get(module, ())}
    assert {re.match(r"[\w-]+", each)[0] for each in project["dependencies"]} <= used


def test_a_new_command_is_one_new_file(cli, monkeypatch):
    source = '''"""Greets."""
def add_flags(parser):
    parser.add_argument("--name")
def run(name):
    print("Hello", name)
'''
    Path("greet.py").write_text(source)
    monkeypatch.setattr(_commands, "__path__", [*_commands.__path__, str(Path.cwd())])
    assert "greet      Greets." in cli("--help").out
    assert cli("greet", "--name", "you").out == "Hello you\n"


def test_the_lists_of_algorithms_are_made_from_the_folders(cli):
    for page, table in readme.tables():
        assert table in page.read_text(), "Run `python -m benchmarks.readme`."
    assert sorted(re.findall(r"^  (\w+)  ", cli("list").out, re.MULTILINE)) == ALGOS
