"""`alpha` as a user sets it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.agents.learning.learner import Normalising
from tdgym.agents.learning.schedules import Dial
from tdgym.agents.values.features import FeatureSpace


class StepSize(jit.Portable):
    """Splits a step size into a rate, which a `Dial` holds, and each feature's share of it.

    Args:
        features: Whose `shares` this sets.
        unit: The default rate, for features with x · x = 1.
        steady_steps: How long it holds before it starts to fall.
        suggested: The encoder's shares, which go with the default rate.
        per_feature: Whether the method can use shares.
    """

    def __init__(
        self,
        features: FeatureSpace,
        unit: float,
        steady_steps: int,
        suggested: NDArray[np.float64] | None,
        per_feature: bool,
    ) -> None:
        self.dial = Dial("alpha", checks.not_negative)
        self.normalising = Normalising()
        self.setting: Any = None
        self._shares = features.shares if per_feature else None
        self._unit, self._steady_steps = unit, steady_steps
        self._suggested = None if suggested is None else suggested[: features.size]

    def set(self, alpha: Any) -> None:
        rate, shares = alpha, None
        if alpha is None:
            rate, shares = self._unit, self._suggested
        elif isinstance(alpha, list | tuple | np.ndarray) and np.ndim(alpha):
            if self._shares is None:
                raise ValueError("alpha cannot differ by feature with this agent or with indices")
            each = checks.numbers("alpha", alpha, self._shares.shape)
            checks.not_negative("alpha", each.min())
            rate, shares, alpha = each.max(), each / (each.max() or 1), each.tolist()
        self.dial.set(rate)
        if alpha is None:
            self.dial.settle_after(self._steady_steps)
        if self._shares is not None:
            self._shares[:] = 1 if shares is None else shares
        self.normalising.on = alpha is None
        self.setting = alpha if alpha is None or isinstance(alpha, list) else self.dial.rate

    def shown(self, now: float) -> Any:
        """The setting, or for the default its present value."""
        if self.setting is not None:
            return np.array(self.setting) if isinstance(self.setting, list) else self.setting
        return now if self._shares is None or self._suggested is None else now * self._shares
