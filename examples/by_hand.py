"""The standard Gymnasium loop, with a tdgym agent in it."""

import gymnasium as gym

from tdgym.agents import Sarsa
from tdgym.wrappers import TileCoding


def main(episodes: int = 200) -> float:
    env = TileCoding(gym.make("tdgym/MountainCar-v0"), tilings=8, tiles=8)
    agent = Sarsa(env, alpha=0.5 / 8, lam=0.9, epsilon=0, seed=0)
    for episode in range(episodes):
        observation, info = env.reset(seed=episode)
        terminated = truncated = False
        while not (terminated or truncated):
            action = agent.act(observation, info)
            observation, reward, terminated, truncated, info = env.step(action)
            agent.observe(observation, reward, terminated, truncated, info)
    return agent.history.recent_return(20)


if __name__ == "__main__":
    print(f"mean return of the last 20 episodes: {main():.1f}")
