"""An encoder of your own, which joins ours and works on vector environments too."""

import gymnasium as gym
import numpy as np

from tdgym.agents import Sarsa
from tdgym.wrappers import Encoder, Join, TileCoding, vector

LEAST_SPEED = 0.001


def heading(observation: np.ndarray, out: np.ndarray) -> None:
    """Whether the car is going left, is nearly at rest, or is going right."""
    out[0] = 1 + (observation[1] > LEAST_SPEED) - (observation[1] < -LEAST_SPEED)


def direction(env: gym.Env) -> Encoder:
    return Encoder(env, heading, gym.spaces.Discrete(3))


def main(steps: int = 50_000) -> float:
    envs = vector.Encoded(direction, gym.make_vec("tdgym/MountainCar-v0", 4))
    print("at rest:", envs.reset()[0])

    env = Join(gym.make("tdgym/MountainCar-v0"), [TileCoding, direction])
    return Sarsa(env, seed=0).learn(steps).evaluate(10, max_steps=1000).returns.mean()


if __name__ == "__main__":
    print(f"mean return: {main():.1f}")
