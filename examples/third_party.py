"""Our Sarsa on someone else's environment: Gymnasium's Acrobot."""

import gymnasium as gym

from tdgym.agents import Sarsa
from tdgym.wrappers import TileCoding


def main(steps: int = 100_000) -> float:
    agent = Sarsa(TileCoding(gym.make("Acrobot-v1"), tiles=4), seed=0)
    print(agent.loop)
    return agent.learn(steps).evaluate(episodes=10).returns.mean()


if __name__ == "__main__":
    print(f"mean return: {main():.1f}")
