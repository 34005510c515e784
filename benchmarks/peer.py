"""A peer's side of a benchmark, in the peer's own Python: -m benchmarks.peer LIBRARY ALGO SEED [EPISODES]

It prints its figures as JSON. With EPISODES, it is a user's whole script. Otherwise it does equal work.
"""

import importlib
import json
import sys
import tempfile
import time
from typing import Any

from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

from .peer_settings import TUNED, WORK

_WARM_UP_STEPS = 150  # Enough for the first updates, at which JAX compiles.


def equal_work(model_class: Any, algo: str, seed: int) -> dict[str, float]:
    env, steps, settings, options = WORK[algo]
    envs = make_vec_env(env, settings.get("n_envs", 1))
    start = time.perf_counter()
    model = model_class("MlpPolicy", envs, seed=seed, device="cpu", **options).learn(_WARM_UP_STEPS)
    warm = time.perf_counter()
    model.learn(steps)  # It counts from 0 again, and so waits for `learning_starts` as the zoo does.
    return {"rate": model.num_timesteps / (time.perf_counter() - warm), "start": warm - start}


def whole_script(model_class: Any, algo: str, seed: int, episodes: int) -> dict[str, float]:
    env = "CartPole-v1" if algo in ("dqn", "ppo") else "Pendulum-v1"
    _, steps, n_envs, options = TUNED[algo]
    model = model_class("MlpPolicy", make_vec_env(env, n_envs), seed=seed, device="cpu", **options)
    model.learn(steps)
    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/model")
    return {"score": float(evaluate_policy(model, make_vec_env(env, seed=seed), episodes)[0])}


if __name__ == "__main__":
    library, algo, *numbers = sys.argv[1:]
    task: Any = whole_script if len(numbers) > 1 else equal_work
    print(json.dumps(task(getattr(importlib.import_module(library), algo.upper()), algo, *map(int, numbers))))
