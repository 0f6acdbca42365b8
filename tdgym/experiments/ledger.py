"""A folder that holds a plan and each of its finished runs, so that the work can resume."""

import json
from collections.abc import Callable
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from tdgym import checks, files
from tdgym.errors import LoadError
from tdgym.experiments.registered import Code

VERSION = 2  # 1 had no `code`
DEFAULTS = "a default"  # its name among the digests of the code
PLAN_FILE, RUNS = "plan.json", "runs"

type Plan = dict[str, Any]
type Run = dict[str, Any]
type Where = str | PathLike[str]


class Ledger:
    """The folder of a sweep or of a comparison, as `kind` says."""

    def __init__(self, folder: Where, kind: str) -> None:
        self.folder, self._check = Path(folder).expanduser(), _CHECKS[kind]
        about = _read(self.folder / PLAN_FILE)
        if about.get("format") != f"tdgym {kind}" or not isinstance(about.get("plan"), dict):
            raise LoadError(f"{self.folder} does not hold a {kind}")
        if about.get("version") not in range(1, VERSION + 1):
            raise LoadError(f"{self.folder} is in format {about.get('version')}: upgrade tdgym")
        self.plan: Plan = about["plan"]
        self.version: int = about["version"]

    def finished(self) -> dict[int, Run]:
        """The result of each finished run, by its number."""
        paths = (path for path in self.folder.glob(f"{RUNS}/*.json") if path.stem.isdecimal())
        return dict(sorted((int(path.stem), _read(path, self._check)) for path in paths))

    def record(self, number: int, result: Run) -> None:
        _write(self.folder / RUNS / f"{number}.json", result)


def claim(
    kind: str, plan: Plan, code: Code, out: Where | None, name: str, remark: Callable[[str], None]
) -> Ledger:
    """The folder for a plan: `out`, or the first `runs/name-N` that is free or has this plan."""
    plan = json.loads(json.dumps(plan, default=repr))
    numbered = (Path("runs", f"{name}-{n}") for n in count(1))
    passed = None
    for folder in numbered if out is None else [Path(out).expanduser()]:
        if folder.is_file():
            obstacle = "is a file"
        elif not any(folder.glob("[!.]*")):
            about = {"format": f"tdgym {kind}", "version": VERSION}
            _write(folder / PLAN_FILE, about | {"plan": plan, "code": code.digests})
            if passed:
                remark(f"{passed}, so this one starts afresh.")
            return Ledger(folder, kind)
        elif not (folder / PLAN_FILE).exists():
            obstacle = f"holds other files than a {kind}'s"
        elif (earlier := _read(folder / PLAN_FILE)).get("plan") != plan:
            obstacle = f"holds another {kind} ({_change(earlier.get('plan'), plan, 'the plan')})"
        elif edit := _edit(earlier.get("code"), code):
            obstacle = f"holds the runs of other code ({edit})"
        else:
            return Ledger(folder, kind)
        passed = f"{folder} {obstacle}"
    raise FileExistsError(f"{passed}: choose another folder to write to")


def _change(before: Any, after: Any, name: str) -> str:
    """The first difference between two plans."""
    if isinstance(before, dict) and isinstance(after, dict):
        key = next(key for key in before | after if before.get(key, ...) != after.get(key, ...))
        return _change(before.get(key), after.get(key), key)
    return f"{name} was {before!r:.60}, and is now {after!r:.60}"


def _edit(before: Any, code: Code) -> str | None:
    """How the code differs from that of some earlier runs, if it may."""
    if not isinstance(before, dict):
        users = len(code.digests.keys() - {DEFAULTS}) > len(code.specs)
        return "they do not say which" if users else None
    names = (name for name in code.digests | before if before.get(name) != code.digests.get(name))
    return next((f"{name} has changed" for name in names), None)


def _check_sweep(run: Run) -> None:
    status = checks.one_of(
        "status", run["status"], ["finished", "diverged", "unmeasured", "failed"]
    )
    checks.whole("steps", run["steps"], low=0)
    if status == "finished":
        checks.finite("score", run["score"])
    elif run["score"] is not None:
        raise ValueError(f"a run that is {status} has no score")
    if run.keys() != {"status", "score", "steps", *["cause"] * (status == "failed")}:
        raise ValueError(f"it has {', '.join(run):.80}")


def _check_comparison(run: Run) -> None:
    status = checks.one_of("status", run["status"], ["finished", "diverged"])
    keys = "steps", "cpu_seconds", "score", "cut_short"
    points = [[point[key] for key in keys] for point in run["points"]]
    if status == "finished":
        checks.numbers("points", points, (None, len(keys)))


_CHECKS = {"sweep": _check_sweep, "comparison": _check_comparison}


def _read(path: Path, check: Callable[[Run], None] = lambda content: None) -> dict[str, Any]:
    try:
        check(content := dict(json.loads(path.read_bytes())))
    except (ValueError, TypeError, KeyError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise LoadError(f"{path} is damaged ({cause}): delete it, and run the same again") from None
    return content


def _write(path: Path, content: dict[str, Any]) -> None:
    with files.replacing(path) as file:
        file.write(json.dumps(content, indent=1).encode())
