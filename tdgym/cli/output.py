"""What the subcommands print beside their results."""

from collections.abc import Iterator
from contextlib import contextmanager

from typer import Exit, echo

INTERRUPTED = 130


def remark(text: str) -> None:
    echo(text, err=True)


@contextmanager
def stoppable() -> Iterator[None]:
    """After Ctrl-C, print what the work had found."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        echo(" ".join(["Stopped.", *getattr(interrupt, "__notes__", [])]))
        raise Exit(INTERRUPTED) from None
