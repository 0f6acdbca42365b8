"""Stable-Baselines3's DQN on our tile features. With no hidden layer, it is linear in them."""

import gymnasium as gym
from stable_baselines3 import DQN
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from tdgym.wrappers import TileCoding


def car() -> gym.Env:
    return Monitor(TileCoding(gym.make("tdgym/MountainCar-v0", max_episode_steps=1000)))


def main(steps: int = 60_000) -> float:
    settings = {"learning_rate": 0.05, "target_update_interval": 100, "exploration_fraction": 0.01}
    model = DQN("MlpPolicy", car(), policy_kwargs={"net_arch": []}, seed=0, **settings)
    return evaluate_policy(model.learn(steps), car(), n_eval_episodes=3)[0]


if __name__ == "__main__":
    print(f"mean return: {main():.1f}")
