"""A folder for new results, which never holds earlier ones."""

from contextlib import suppress
from itertools import count
from pathlib import Path


def new_folder(out: Path | None, name: str, first_file: str) -> Path:
    """Claim a folder that no other run has: `out` if it is empty, or else a numbered one in it."""
    parent = Path("runs") if out is None else out.expanduser()
    if parent.is_file():
        raise NotADirectoryError(f"{parent} is a file, and a run needs a folder")
    parent.mkdir(parents=True, exist_ok=True)
    if out is not None and not any(parent.iterdir()):
        with suppress(FileExistsError):  # another run may have come first
            (parent / first_file).touch(exist_ok=False)
            return parent
    for number in count(1):
        with suppress(FileExistsError):
            (folder := parent / f"{name}-{number}").mkdir()
            break
    return folder
