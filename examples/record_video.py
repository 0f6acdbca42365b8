"""A video of Tetris, by Gymnasium's own recorder. It needs: pip install moviepy"""

from pathlib import Path

import gymnasium as gym

import tdgym


def main(pieces: int = 200, folder: str = "videos") -> Path:
    agent = tdgym.pretrained("tetris-dt10", render_mode="rgb_array", max_episode_steps=pieces)
    with gym.wrappers.RecordVideo(agent.env, folder, name_prefix="tetris") as env:
        observation, info = env.reset(seed=0)
        terminated = truncated = False
        while not (terminated or truncated):
            observation, _, terminated, truncated, info = env.step(agent.act(observation, info))
    return Path(folder, "tetris-episode-0.mp4")


if __name__ == "__main__":
    print(f"wrote {main()}")
