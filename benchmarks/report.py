"""Formatting for the benchmarks' results."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from tdgym.experiments.tables import markdown as table
from tdgym.experiments.tables import rounded

__all__ = ["interval", "rounded", "table"]


def interval(samples: ArrayLike) -> str:
    """The mean, and the half-width of its 95% confidence interval."""
    values = np.asarray(samples)
    half = stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values))
    if abs(values.mean()) >= 1000:
        return f"{rounded(values.mean())} ± {rounded(half)}"
    digits = 1 if abs(values.mean()) >= 2 else 2 if half > 0.02 else 4
    return f"{values.mean():.{digits}f} ± {half:.{digits}f}"
