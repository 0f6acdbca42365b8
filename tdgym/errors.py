"""The errors that are particular to tdgym."""

from collections.abc import Iterator
from contextlib import contextmanager


class DivergenceError(ArithmeticError):
    """The weights have run away from anything that the rewards could explain."""


class LoadError(ValueError):
    """A file is not a whole saved agent, or does not fit the environment given with it."""


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around imports from an optional extra, to say how it is installed."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(f"this needs {error.name}: pip install 'tdgym[{extra}]'") from error
