"""What stands between one layer of an environment and its compiled form.

That form is a struct with `reset(rng)` and `step(action, rng)`, around that of the layer
within. Each leaves its observation in the flat array `out`.
"""

from typing import Any

import numpy as np

from tdgym.envs.twins import Unlike
from tdgym.settings import overrides

type Rng = np.random.Generator
type Outcome = tuple[float, bool, bool]  # the reward, terminated and truncated


class Link:
    """For a layer that changes nothing. Making a link is quick, and `around` does the work.

    Attributes:
        most_steps: How many may pass between `pull` and `push`.

    Raises:
        Unlike: The layer may do something else than its compiled form would.
    """

    most_steps = 2**62

    def __init__(self, layer: Any, base: type) -> None:
        self.layer = layer
        for name in ("step", "reset", "observation", "action", "reward"):
            if hasattr(base, name) and overrides(layer, base, name):
                raise Unlike(f"the {name} of {type(layer).__name__} has been replaced")
        if (layer.observation_space, layer.action_space) != self.spaces():
            raise Unlike(f"a space of {type(layer).__name__} has been replaced")

    def spaces(self) -> tuple[Any, Any]:
        """Those that the compiled form is sized for."""
        return self.layer.env.observation_space, self.layer.env.action_space

    def terms(self) -> Any:
        """All that the compiled form is built on, and that `pull` does not renew."""
        return None

    def around(self, inner: Any) -> Any:
        return inner

    def pull(self) -> None:
        """Copy what the layer keeps into the compiled form."""

    def push(self, seconds: float) -> None:
        """Copy it back, after at least one step, which took so long in all."""
