"""Numbers and tables as text."""

from collections.abc import Sequence


def rounded(number: float, figures: int = 3) -> str:
    """To so many significant figures."""
    return f"{float(f'{number:.{figures}g}'):,.12g}"


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table that also reads well as it stands."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(
        f"| {' | '.join(map(str.ljust, line, widths, strict=True))} |" for line in lines
    )
