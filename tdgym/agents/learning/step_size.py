"""`alpha` as a user sets it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.agents.learning.schedules import Automatic, Scheduler


class StepSize(jit.Portable):
    """Splits a step size into a rate, which a scheduler holds, and each feature's share of it.

    Args:
        scheduler: For the rate.
        shares: The features' own array of them, if they and the rule can have any.
        suggested: The encoder's shares, which go with an automatic rate.
    """

    def __init__(
        self,
        scheduler: Scheduler,
        shares: NDArray[np.float64] | None,
        suggested: NDArray[np.float64] | None,
    ) -> None:
        self.scheduler, self.shares = scheduler, shares
        self.suggested = (
            None if suggested is None or shares is None else suggested[: len(shares)].copy()
        )

    def set(self, alpha: Any) -> Any:
        """Returns it in its plainest form."""
        shares = self.suggested if isinstance(alpha, Automatic) else None
        if isinstance(alpha, list | tuple | np.ndarray) and np.ndim(alpha):
            if self.shares is None:
                raise ValueError("alpha cannot differ by feature with this agent or with indices")
            each = checks.numbers("alpha", alpha, self.shares.shape)
            checks.not_negative("alpha", each.min())
            self.scheduler.set(each.max())
            self.shares[:] = each / (each.max() or 1)
            return each.tolist()
        self.scheduler.set(alpha)
        if self.shares is not None:
            self.shares[:] = 1 if shares is None else shares
        return self.scheduler.rate

    def shown(self, alpha: Any) -> Any:
        """The setting, or for an automatic one its present value."""
        if not isinstance(alpha, Automatic):
            return np.array(alpha) if isinstance(alpha, list) else alpha
        return self.scheduler.schedule.now() * (1 if self.suggested is None else self.suggested)
