"""The rendering of a vector environment."""

import copy
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tdgym.envs.base import TaskEnv

if TYPE_CHECKING:
    from tdgym.envs.drawing.window import Window

MOST_SHOWN = 16


class Views:
    """Draws states through single environments, which cost nothing until they are asked for."""

    def __init__(self, task: TaskEnv, mode: str) -> None:
        self._task, self._mode = task, mode
        self._tasks: list[TaskEnv] = []
        self._elapsed: list[int] = []
        self._window: Window | None = None

    def render(
        self,
        rules: Iterable[Any],
        states: NDArray[Any],
        actions: NDArray[np.int64],
        elapsed: NDArray[np.int64],
    ) -> tuple[Any, ...] | None:
        count = min(len(states), MOST_SHOWN) if self._mode == "human" else len(states)
        if not self._tasks:
            self._tasks = [copy.deepcopy(self._task) for _ in range(count)]
            self._elapsed = [-2] * count
        for i, (task, own) in enumerate(zip(self._tasks, rules, strict=False)):
            task.rules = own
            task.render_mode = "ansi" if self._mode == "ansi" else "rgb_array"
            if elapsed[i] == self._elapsed[i] + 1:
                task.foresee(int(actions[i]))
            task.catch_up(states[i].tolist(), int(actions[i]) if elapsed[i] else None)
        self._elapsed = elapsed[:count].tolist()
        if self._mode != "human":
            return tuple(task.render() for task in self._tasks)

        from tdgym.envs.drawing import canvas, window

        if self._window is None:
            title = self._task.spec.id if self._task.spec else "tdgym"
            self._window = window.Window(title, canvas.SIZE)
        if self._window.is_open:
            pictures = [task.picture() for task in self._tasks]
            self._window.show(canvas.mosaic(pictures), self._task.metadata["render_fps"])
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_window": None}
