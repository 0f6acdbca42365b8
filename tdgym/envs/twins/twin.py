"""The base of a `Task` that stands in for one of Gymnasium's."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from tdgym.envs.base import State
from tdgym.envs.spaces import flat_form
from tdgym.envs.task import Spaces, Task


class Unlike(Exception):
    """A twin cannot stand in for an environment. The text says why."""


class Twin(Task):
    """Plays as one class of environment does, with the same draws and the same rounding.

    Its settings are the attributes of that name on the environment.
    """

    TWO: ClassVar = 2.0  # pow(x, TWO) rounds as x ** 2 does in Python, and x * x now and then not

    def __init__(self, env: Any, terms: dict[str, Any]) -> None:
        self._spaces = flat_form(env.observation_space), env.action_space
        super().__init__(**{name: terms[name] for name in self._settings()})

    @classmethod
    def terms(cls, env: Any) -> dict[str, Any]:
        """A snapshot of all that the environment's rules depend on."""
        return {name: one.checked(getattr(env, name)) for name, one in cls._settings().items()}

    def spaces(self) -> Spaces:
        return self._spaces

    def read(self, env: Any) -> State:
        """The environment's state."""
        return env.state

    @abstractmethod
    def write(self, state: State, env: Any, action: Any) -> None:
        """Leave the environment as the step of an action into a state would have."""

    def anywhere(self, state: State, rng: np.random.Generator) -> None:
        """Move to a state that play from the start might take long to find."""
