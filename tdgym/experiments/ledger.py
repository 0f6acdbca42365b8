"""A folder that holds a plan and each of its finished runs, so that the work can resume."""

import json
from collections.abc import Callable
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from tdgym import files
from tdgym.errors import LoadError

VERSION = 1
PLAN_FILE, RUNS = "plan.json", "runs"

type Plan = dict[str, Any]
type Where = str | PathLike[str]


class Ledger:
    """The folder of a sweep or of a comparison, as `kind` says."""

    def __init__(self, folder: Where, kind: str) -> None:
        self.folder = Path(folder).expanduser()
        about = _read(self.folder / PLAN_FILE)
        if about.get("format") != f"tdgym {kind}" or not isinstance(about.get("plan"), dict):
            raise LoadError(f"{self.folder} does not hold a {kind}")
        if about.get("version") != VERSION:
            raise LoadError(f"{self.folder} is in format {about.get('version')}: upgrade tdgym")
        self.plan: Plan = about["plan"]

    def finished(self) -> dict[int, dict[str, Any]]:
        """The result of each finished run, by its number."""
        paths = self.folder.glob(f"{RUNS}/*.json")
        return dict(sorted((int(path.stem), _read(path)) for path in paths if path.stem.isdigit()))

    def record(self, number: int, result: dict[str, Any]) -> None:
        _write(self.folder / RUNS / f"{number}.json", result)


def claim(
    kind: str, plan: Plan, out: Where | None, name: str, remark: Callable[[str], None]
) -> Ledger:
    """The folder for a plan: `out`, or the first `runs/name-N` that is free or has this plan."""
    plan = json.loads(json.dumps(plan, default=repr))
    numbered = (Path("runs", f"{name}-{n}") for n in count(1))
    passed = None
    for folder in numbered if out is None else [Path(out).expanduser()]:
        if folder.is_file():
            obstacle = "is a file"
        elif not any(folder.glob("[!.]*")):
            about = {"format": f"tdgym {kind}", "version": VERSION, "plan": plan}
            _write(folder / PLAN_FILE, about)
            if passed:
                remark(f"{passed}, so this one starts afresh.")
            return Ledger(folder, kind)
        elif not (folder / PLAN_FILE).exists():
            obstacle = f"holds other files than a {kind}'s"
        elif (earlier := _read(folder / PLAN_FILE).get("plan")) == plan:
            return Ledger(folder, kind)
        else:
            obstacle = f"holds another {kind} ({_change(earlier, plan, 'the plan')})"
        passed = f"{folder} {obstacle}"
    raise FileExistsError(f"{passed}: choose another folder to write to")


def _change(before: Any, after: Any, name: str) -> str:
    """The first difference between two plans."""
    if isinstance(before, dict) and isinstance(after, dict):
        key = next(key for key in before | after if before.get(key, ...) != after.get(key, ...))
        return _change(before.get(key), after.get(key), key)
    return f"{name} was {before!r:.60}, and is now {after!r:.60}"


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise LoadError(f"{path} is damaged ({error}): delete it, and run the same again") from None


def _write(path: Path, content: dict[str, Any]) -> None:
    with files.replacing(path) as file:
        file.write(json.dumps(content, indent=1).encode())
