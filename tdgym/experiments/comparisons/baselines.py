"""A run of one of Stable-Baselines3's agents in a comparison."""

import copy
import warnings
from collections.abc import Callable
from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np

from tdgym import analysis
from tdgym.agents.evaluation.scores import Evaluation
from tdgym.agents.evaluation.trials import episode_seeds
from tdgym.analysis.model import observations
from tdgym.errors import needing
from tdgym.experiments.comparisons.terms import Contest, Entrant, Score, Scorecard, score_of
from tdgym.experiments.setups import RAW
from tdgym.wrappers.sb3 import SB3VecEnv

with needing("sb3"):
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.noise import NormalActionNoise
    from stable_baselines3.common.utils import LinearSchedule
    from stable_baselines3.common.vec_env import VecNormalize

ALGORITHMS: dict[str, Any] = {cls.__name__: cls for cls in (DQN, PPO, A2C, MaskablePPO, SAC, TD3)}


def run(contest: Contest, entrant: Entrant, seed: int) -> dict[str, Any]:
    def judge() -> Score:
        if contest.measure == "value error":
            return {"score": _value_error(contest, entrant, model), "cut_short": 0}
        return score_of(play(choose, arena, seed, contest.max_steps))

    def choose(seen: Any, infos: dict[str, Any]) -> Any:
        normaliser = model.get_vec_normalize_env()
        masks = {"action_masks": infos["action_mask"]} if isinstance(model, MaskablePPO) else {}
        seen = normaliser.normalize_obs(seen) if normaliser else seen
        return model.predict(seen, deterministic=True, **masks)[0]

    def on_step(*scopes: Any) -> bool:
        # A step after the checkpoint, so that an update that was due there has been made.
        while due and model.num_timesteps > due[0]:
            card.mark(due.pop(0))
        return bool(due)

    threads, due = torch.get_num_threads(), entrant.checkpoints()
    torch.set_num_threads(1)  # more would spin, and add to its CPU time
    with closing(_model(contest, entrant, seed).env) as rehearsal:  # to import and to compile
        rehearsal.reset()
        space = rehearsal.action_space
        rehearsal.step(np.zeros((rehearsal.num_envs, *space.shape), space.dtype))
    with closing(contest.make_vec(entrant.features, contest.episodes)) as arena:
        card, model = Scorecard(judge), _model(contest, entrant, seed)
        try:
            model.learn(entrant.steps, on_step)
            for steps in due:
                card.mark(steps)
        except ValueError:  # which is how torch's distributions refuse NaN
            if _is_finite(model):
                raise
        finally:
            model.env.close()
            torch.set_num_threads(threads)
    return card.result(diverged=not _is_finite(model))


def play(
    choose: Callable[[Any, dict[str, Any]], Any],
    envs: gym.vector.VectorEnv[Any, Any, Any],
    seed: int,
    max_steps: int,
) -> Evaluation:
    """The episodes of `evaluate(seed=seed)`, side by side, as a network is quickest."""
    n = envs.num_envs
    result = Evaluation(np.zeros(n), np.zeros(n, np.int64), np.ones(n, bool))
    going = np.ones(n, bool)
    seen, infos = envs.reset(seed=episode_seeds(seed, n)[:, 0].tolist())
    for _ in range(max_steps):
        seen, rewards, terminated, truncated, infos = envs.step(choose(seen, infos))
        result.returns[going] += rewards[going]
        result.lengths[going] += 1
        result.truncated[going & terminated] = False
        if not (going := going & ~(terminated | truncated)).any():
            break
    return result


def _model(contest: Contest, entrant: Entrant, seed: int) -> Any:
    settings = {name: _setting(one) for name, one in copy.deepcopy(entrant.settings).items()}
    envs: Any = SB3VecEnv(contest.make_vec(entrant.features, settings.pop("n_envs", 1)))
    if settings.pop("normalize", False):
        boxed = isinstance(envs.observation_space, gym.spaces.Box)
        envs = VecNormalize(envs, norm_obs=boxed, gamma=settings.get("gamma", 0.99))
    if deviation := settings.pop("noise_std", None):
        zeros = np.zeros(envs.action_space.shape)
        settings["action_noise"] = NormalActionNoise(zeros, zeros + deviation)
    policy = (
        "MultiInputPolicy" if isinstance(envs.observation_space, gym.spaces.Dict) else "MlpPolicy"
    )
    if entrant.agent in ("DQN", "SAC", "TD3"):  # it need hold no more than it will see
        settings.setdefault("buffer_size", min(entrant.steps, 1_000_000))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")  # the Zoo has
        model = ALGORITHMS[entrant.agent](policy, envs, seed=seed, device="cpu", **settings)
    model.set_logger(Logger(None, []))  # the default one leaves a folder behind
    return model


def _setting(given: Any) -> Any:
    falls = isinstance(given, dict) and "falls_from" in given
    return LinearSchedule(given["falls_from"], 0.0, 1.0) if falls else given


def _is_finite(model: Any) -> bool:
    return all(weights.isfinite().all() for weights in model.policy.parameters())


def _value_error(contest: Contest, entrant: Entrant, model: Any) -> float:
    states, _ = model.policy.obs_to_tensor(observations(contest.make(entrant.features)))
    values = model.policy.predict_values(states).detach().numpy().ravel()
    return float(analysis.value_error(contest.make(RAW), values))
