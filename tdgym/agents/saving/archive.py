"""The container of a saved agent: one .npz of plain arrays, one of which is JSON."""

import json
import zipfile
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, files, jit
from tdgym.errors import LoadError

FORMAT, VERSION = "tdgym-agent", 2
MAX_BYTES = 2**33


@dataclass
class Archive:
    """A description, and named arrays. The readers raise unless an array is as expected."""

    about: dict[str, Any]
    arrays: dict[str, Any] = field(default_factory=dict)

    def put(self, group: str, **arrays: Any) -> None:
        self.arrays |= {f"{group}.{name}": array for name, array in arrays.items()}

    def array(
        self,
        name: str,
        dtype: Any,
        shape: tuple[int | None, ...],
        low: float = -np.inf,
        high: float = np.inf,
    ) -> NDArray[Any]:
        """An array of finite numbers. None in `shape` stands for any length."""
        array: NDArray[Any] = self.arrays[name]
        if not checks.fits(array, shape):
            raise ValueError(f"{name} has shape {array.shape}, not {shape}")
        # An environment that is passed in may show its floats at the other width.
        array = array.astype(dtype, "C", "same_kind" if array.dtype.kind == "f" else "equiv")
        if not np.all(np.isfinite(array) & (array >= low) & (array <= high)):
            raise ValueError(f"{name} holds an impossible value")
        return array

    def number[N: (int, float, bool)](
        self, name: str, kind: type[N], low: float = -np.inf, high: float = np.inf
    ) -> N:
        return kind(self.array(name, kind, (), low, high))

    def group(self, name: str) -> Group:
        return Group(self, name)

    def write(self, path: str | PathLike[str]) -> None:
        about = json.dumps({"format": FORMAT, "version": VERSION, **self.about}).encode()
        with files.replacing(path) as file:
            np.savez(file, allow_pickle=False, about=np.array(about), **self.arrays)


@dataclass
class Group:
    """The arrays whose names start alike."""

    archive: Archive
    name: str

    def __contains__(self, name: str) -> bool:
        return f"{self.name}.{name}" in self.archive.arrays

    def array(self, name: str, *expected: Any, **limits: Any) -> NDArray[Any]:
        return self.archive.array(f"{self.name}.{name}", *expected, **limits)

    def number(self, name: str, *expected: Any, **limits: Any) -> Any:
        return self.archive.number(f"{self.name}.{name}", *expected, **limits)

    def fill(self, variables: jit.Variables, **limits: float) -> None:
        for name, blank in variables.as_dict().items():
            setattr(variables, name, self.number(name, type(blank), **limits))


def read(file: BinaryIO) -> Archive:
    """Unpack an archive, of any version. Damage can surface as almost any exception."""
    if not zipfile.is_zipfile(file):
        raise LoadError("it is not a saved agent, or has been cut short: expected a whole .npz")
    with zipfile.ZipFile(file) as packed:
        if sum(member.file_size for member in packed.infolist()) > MAX_BYTES:
            raise LoadError(f"it unpacks to more than the limit of {MAX_BYTES >> 30} GiB")
    file.seek(0)
    with np.load(file, allow_pickle=False) as npz:
        about = json.loads(npz["about"].item()) if "about" in npz.files else {}
        if about.get("format") != FORMAT:
            raise LoadError("it was not written by a tdgym agent's save()")
        if about["version"] not in range(1, VERSION + 1):
            raise LoadError(
                f"it has format version {about['version']}, and this tdgym reads up to version "
                f"{VERSION}: upgrade tdgym"
            )
        return Archive(about, dict(npz))
