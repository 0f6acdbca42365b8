"""What a function reads, from its bytecode, since it may have no source or an edited one."""

import dis
import functools
import hashlib
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

_NOTHING = bytes([dis.opmap["NOP"], 0])
_BETWEEN = "COPY", "EXTENDED_ARG", "PUSH_NULL"


class Read(NamedTuple):
    """A name and its attributes, such as ("np", "random", "rand")."""

    path: tuple[str, ...]
    is_global: bool
    line: int


@functools.lru_cache(maxsize=4096)
def reads(code: CodeType) -> tuple[Read, ...]:
    """Each distinct one, with the first line that has it. Assigned attributes count."""
    found: dict[tuple[tuple[str, ...], bool], Read] = {}
    for read in _reads(code):
        found.setdefault(read[:2], read)
    return tuple(found.values())


def _reads(code: CodeType) -> Iterator[Read]:
    read = None
    for one in dis.get_instructions(code):
        if read and one.opname in ("LOAD_ATTR", "STORE_ATTR"):
            read = read._replace(path=(*read.path, one.argval))
        elif one.opname not in _BETWEEN:
            if read:
                yield read
            read = None
            if one.opname in ("LOAD_GLOBAL", "LOAD_DEREF") or "LOAD_FAST" in one.opname:
                name = one.argval[-1] if isinstance(one.argval, tuple) else one.argval
                line = (one.positions and one.positions.lineno) or code.co_firstlineno
                read = Read((name,), one.opname == "LOAD_GLOBAL", line)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _reads(inner)


@functools.lru_cache(maxsize=4096)
def without_super(code: CodeType) -> tuple[CodeType, list[str]]:
    """The code with `super().name(…)` as `name(self, …)`, which Numba knows, and those names."""
    raw, names, found = bytearray(code.co_code), list[str](), list(dis.get_instructions(code))
    for start, cell, attribute in zip(found, found[1:], found[3:], strict=False):
        plain_call = attribute.opname == "LOAD_SUPER_ATTR" and (attribute.arg or 0) & 3 == 1
        if (
            plain_call
            and start.argval == "super"
            and (index := 2 * code.co_names.index(attribute.argval)) < 256
        ):
            raw[start.offset + 1] = index
            for one in (cell, attribute):
                raw[one.offset : one.end_offset] = _NOTHING * ((one.end_offset - one.offset) // 2)
            names.append(attribute.argval)
    return code.replace(co_code=bytes(raw)) if names else code, names


@functools.lru_cache(maxsize=4096)
def code_digest(code: CodeType) -> str:
    """It does not depend on where in a file the code is."""
    constants = [
        code_digest(c)
        if isinstance(c, CodeType)
        else sorted(map(repr, c))
        if isinstance(c, frozenset)
        else c
        for c in code.co_consts
    ]
    names = code.co_qualname, code.co_names, code.co_varnames, code.co_freevars, code.co_argcount
    return digest(repr((code.co_code, code.co_exceptiontable, code.co_linetable, constants, names)))


def digest(data: str | bytes) -> str:
    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()[:16]
