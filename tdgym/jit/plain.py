"""Anyone's code as a part of a kernel, and saying where it cannot be one."""

import linecache
import warnings
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

STRUCT_CLASSES: weakref.WeakSet[type] = weakref.WeakSet()


def struct[C: type](cls: C) -> C:
    """Let compiled code use an instance of a class, such as a NamedTuple, that another holds."""
    STRUCT_CLASSES.add(cls)
    return cls


class Plain:
    """A function, or some methods of an object, in plain Python. In Python it acts as that does.

    Compiled, it can read numbers, text, tuples, lists, arrays and functions: from the object,
    from globals, and from whatever holds those. Each call of a kernel sees their latest values.

    Args:
        source: The function or the object.
        methods: Those that the kernel calls.
        stand_ins: `trusted` structs or `Cell`s, for some of the object's attributes.
        frozen: Whether code that writes to the object's arrays must stay in Python.
        told: The lines warned of so far, if another `Plain` shares them.
    """

    def __init__(
        self,
        source: Any,
        *methods: str,
        stand_ins: Mapping[str, Any] | None = None,
        frozen: bool = False,
        told: set[Any] | None = None,
    ) -> None:
        self._source, self._methods, self._stand_ins = source, methods, stand_ins or {}
        self._frozen, self._told = frozen, set() if told is None else told

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._source, name)

    def __call__(self, *arguments: Any) -> Any:
        return self._source(*arguments)


class Line(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        text = linecache.getline(self.file, self.number).strip()
        return f"{Path(self.file).name}, line {self.number}" + f" (`{text:.80}`)" * bool(text)


class Uncompilable(Exception):
    """Some `Plain` code must run as it stands.

    Attributes:
        part: The one that it is in.
    """

    def __init__(self, line: Line | None, why: str = "") -> None:
        super().__init__(f"{line} cannot be compiled{': ' * bool(why)}{why}" if line else why)
        self.line = line
        self.part: Plain | None = None

    def warn(self) -> None:
        """Say so, once."""
        if self.line and self.part and self.line not in self.part._told:
            self.part._told.add(self.line)
            warnings.warn(f"{self}. It runs in Python, more slowly", skip_file_prefixes=_PACKAGE)


_PACKAGE = (str(Path(__file__).parents[1]),)
