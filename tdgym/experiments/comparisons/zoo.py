"""The budgets and settings that RL Baselines3 Zoo 2.9 has for Gymnasium's classic tasks.

A rate such as `{"falls_from": 0.001}` goes to 0 in a line.
"""

from typing import Any

type Tuned = tuple[int, dict[str, Any]]


def _dqn(
    steps: int, rate: float, batch: int, buffer: int, exploring: tuple[float, float], **more: Any
) -> Tuned:
    settings = {"learning_rate": rate, "batch_size": batch, "buffer_size": buffer}
    settings |= {"exploration_fraction": exploring[0], "exploration_final_eps": exploring[1]}
    return steps, settings | more | {"policy_kwargs": {"net_arch": [256, 256]}}


def _with(steps: int, **settings: Any) -> Tuned:
    return steps, settings


def _noise(log_std: float) -> dict[str, Any]:
    return {"use_sde": True, "policy_kwargs": {"log_std_init": log_std, "ortho_init": False}}


# fmt: off
_SIXTEEN: dict[str, Any] = {"n_envs": 16, "normalize": True}
ZOO: dict[str, dict[str, Tuned]] = {
    "CartPole-v1": {
        "DQN": _dqn(50_000, 2.3e-3, 64, 100_000, (0.16, 0.04), learning_starts=1000,
                    target_update_interval=10, train_freq=256, gradient_steps=128),
        "PPO": _with(100_000, n_envs=8, n_steps=32, batch_size=256, gae_lambda=0.8, gamma=0.98,
                     n_epochs=20, learning_rate={"falls_from": 1e-3},
                     clip_range={"falls_from": 0.2}),
        "A2C": _with(500_000, n_envs=8),
    },
    "MountainCar-v0": {
        "DQN": _dqn(120_000, 4e-3, 128, 10_000, (0.2, 0.07), learning_starts=1000, gamma=0.98,
                    target_update_interval=600, train_freq=16, gradient_steps=8),
        "PPO": _with(1_000_000, **_SIXTEEN, n_steps=16, gae_lambda=0.98, n_epochs=4),
        "A2C": _with(1_000_000, **_SIXTEEN),
    },
    "Acrobot-v1": {
        "DQN": _dqn(100_000, 6.3e-4, 128, 50_000, (0.12, 0.1), learning_starts=0,
                    target_update_interval=250, train_freq=4, gradient_steps=-1),
        "PPO": _with(1_000_000, **_SIXTEEN, n_steps=256, gae_lambda=0.94, n_epochs=4),
        "A2C": _with(500_000, **_SIXTEEN),
    },
    "Pendulum-v1": {
        "TD3": _with(20_000, gamma=0.98, buffer_size=200_000, learning_starts=10_000,
                     noise_std=0.1, learning_rate=1e-3, policy_kwargs={"net_arch": [400, 300]}),
        "PPO": _with(100_000, n_envs=4, n_steps=1024, gamma=0.9, learning_rate=1e-3, use_sde=True,
                     sde_sample_freq=4),
        "A2C": _with(1_000_000, n_envs=8, normalize=True, n_steps=8, gae_lambda=0.9, vf_coef=0.4,
                     gamma=0.9, learning_rate={"falls_from": 7e-4}, **_noise(-2)),
    },
    "MountainCarContinuous-v0": {
        "SAC": _with(50_000, buffer_size=50_000, batch_size=512, ent_coef=0.1, train_freq=32,
                     gradient_steps=32, gamma=0.9999, tau=0.01, learning_starts=0, use_sde=True,
                     policy_kwargs={"log_std_init": -3.67, "net_arch": [64, 64],
                                    "use_expln": True}),
        "PPO": _with(20_000, normalize=True, batch_size=256, n_steps=8, gamma=0.9999,
                     learning_rate=7.77e-5, ent_coef=0.00429, clip_range=0.1, gae_lambda=0.9,
                     max_grad_norm=5, vf_coef=0.19, **_noise(-3.29)),
        "A2C": _with(100_000, n_envs=4, normalize=True, n_steps=100, sde_sample_freq=16,
                     **_noise(0.0)),
    },
}
# fmt: on
