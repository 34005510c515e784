"""What the lab offers, and what its form refuses."""

import shlex
import socket
from pathlib import Path

import pytest

from common.errors import UsageError
from common.runner import RunFolder, find_algorithm
from tests.helpers import ALGOS, ENVS, quick
from zoo._lab.catalogue import Catalogue
from zoo._lab.form import Form


@pytest.fixture
def form():
    return Form(Catalogue([]))


def test_every_algorithm_has_a_form_that_begins_with_its_preset(form):
    for name in ALGOS:
        form.choose(name)
        assert (form.problems(), form.settings()) == ({}, {"env": find_algorithm(name).config_class.env})
        assert not {"env", "env_args", "wrapper", "model", "dataset", "expert"} & form.texts.keys()


def test_it_offers_only_tasks_that_fit_and_takes_no_other(form):
    form.choose("td3", f"{ENVS}:Walk")
    assert form.task == "Pendulum-v1" and "CartPole-v1" not in form.tasks
    form.choose("value_iteration")
    assert "FrozenLake-v1" in form.tasks and "Blackjack-v1" not in form.tasks
    with pytest.raises(UsageError, match="no algorithm"):
        form.choose(str(Path.cwd()))


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("gamma", "1.5", "a number from 0 to 1"),
        ("lr", "0,001", "a number above 0"),
        ("hidden", "64 x", "a whole number"),
        ("hidden", "900000", "100,000"),
        ("n_atoms", "1", "at least 2 atoms"),
    ],
)
def test_a_bad_value_is_blamed_on_its_field(form, name, text, why):
    form.choose("c51")
    form.texts[name] = text
    assert list(form.problems()) == [name] and why in form.problems()[name]


def test_the_command_gives_the_forms_settings(form, cli):
    form.choose("dqn", "Acrobot-v1")
    label = "-$(x) 'a' <b>"
    form.texts |= {"steps": "1e2", "hidden": "8, 4", "double": "true", "label": label, "gamma": "0.990"}
    form.texts |= {"eval_episodes": "1", "learning_starts": "10"}
    assert "gamma" not in form.command()
    assert cli(*shlex.split(form.command())[1:], "--out", "run", "--eval-every", 0).status == 0
    expected = {"env": "Acrobot-v1", "steps": 100, "hidden": [8, 4], "double": True, "label": label}
    assert RunFolder("run").read_record().items() >= expected.items()


def test_it_opens_no_run_whose_code_the_command_did_not_name(cli):
    cli("new", "mine", "--from", "sarsa")
    own, foreign_env = quick("mine")._record, quick("sarsa", f"{ENVS}:Counting")._record
    named = Catalogue([find_algorithm("mine")])
    assert Catalogue([]).naming(own) is None and named.naming(foreign_env) is None
    assert named.naming(own) == {"algo": Path("mine").resolve()} and named.names[0] == "mine"


def test_a_wrong_request_is_refused(refused, monkeypatch):
    Path("file").touch()
    assert "at most 65535" in refused("lab", "--port", 70_000)
    assert "must be a folder" in refused("lab", "--out", "file")
    assert "nowhere" in refused("lab", "nowhere")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in refused("lab", "--port", taken.getsockname()[1])
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert ".[lab]" in refused("lab")
