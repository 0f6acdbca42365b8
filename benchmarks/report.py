"""Formatting for the benchmarks' results."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


def interval(samples: ArrayLike) -> str:
    """The mean, and the half-width of its 95% confidence interval."""
    values = np.asarray(samples)
    half = stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values))
    if abs(values.mean()) >= 1000:
        return f"{rounded(values.mean())} ± {rounded(half)}"
    digits = 1 if abs(values.mean()) >= 2 else 2 if half > 0.02 else 4
    return f"{values.mean():.{digits}f} ± {half:.{digits}f}"


def rounded(number: float) -> str:
    """To three significant figures."""
    return f"{float(f'{number:.3g}'):,.12g}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A Markdown table."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
