"""MaskablePPO on 16 games of backgammon at once. It only ever sees legal moves."""

import gymnasium as gym
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

from tdgym.wrappers import vector
from tdgym.wrappers.sb3 import SB3VecEnv


def main(steps: int = 200_000) -> float:
    envs = SB3VecEnv(vector.TesauroFeatures(gym.make_vec("tdgym/Backgammon-v0", 16, strict=True)))
    model = MaskablePPO("MlpPolicy", envs, n_steps=64, batch_size=256, seed=0).learn(steps)
    return evaluate_policy(model, envs, n_eval_episodes=96, warn=False)[0]


if __name__ == "__main__":
    print(f"share of games won against random play: {main():.2f}")
