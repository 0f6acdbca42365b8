"""Makes `Plain` code into what Numba can compile, and lists all that the result depends on.

Numba would freeze a global at its first compiling, and knows neither plain functions nor plain
objects. So each function is copied, with globals of its own that hold what it reads now.
"""

import builtins
import inspect
import random
from collections.abc import Callable, Iterable
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.registry import cpu_target
from numba.extending import is_jitted, register_jitable

from tdgym.jit.bytecode import Read, code_digest, digest, reads, without_super
from tdgym.jit.cache import trusted_digest
from tdgym.jit.checking import CHECKED, Mark
from tdgym.jit.memory import Frozen, Word
from tdgym.jit.plain import STRUCT_CLASSES, Line, Plain, Uncompilable
from tdgym.jit.records import record_class
from tdgym.jit.reductions import spelled_out
from tdgym.jit.structs import FUNCTIONS, STRUCTS

_NUMBERS = bool, int, float, np.number, np.bool_
_MADE: dict[str, Any] = {}  # each function and class that Numba has been taught, by its digest


class Refused(Exception):
    """A value that compiled code cannot hold. Its text says what it is."""


class Translation:
    """One `Plain`, as it stands now.

    Attributes:
        value: What a kernel holds in its place.
        conditions: Expressions that stay true until that is out of date, each a template and
            the objects to fill it with.
    """

    def __init__(self, part: Plain) -> None:
        self.part = part
        self.conditions: list[tuple[str, tuple[Any, ...]]] = []
        self._codes: dict[str, CodeType] = {}
        self._copies: dict[FunctionType, FunctionType | None] = {}
        try:
            source, methods = part._source, part._methods
            self.value = self._record(source, methods) if methods else self._function(source)
        except Refused as refused:
            error = Uncompilable(self.first_line or Line(repr(part._source), 0), f"it is {refused}")
            error.part = part
            raise error from None
        except Uncompilable as error:
            error.part = part
            raise

    @property
    def first_line(self) -> Line | None:
        return next((Line(c.co_filename, c.co_firstlineno) for c in self._codes.values()), None)

    def line(self, mark: Mark) -> Line | None:
        """Where a mark is, if it is in this code."""
        code = self._codes.get(mark[0])
        return Line(code.co_filename, code.co_firstlineno + mark[1]) if code else None

    def _require(self, template: str, *objects: Any) -> None:
        self.conditions.append((template, objects))

    # Functions

    def _function(self, function: Any) -> FunctionType:
        """A copy, whose name holds a digest of all that it reaches."""
        if not isinstance(function, FunctionType):
            raise Refused(f"a {type(function).__name__}, not a plain function")
        if function in self._copies:
            if (known := self._copies[function]) is None:
                raise Refused("a function that calls itself")
            return known
        self._copies[function], code = None, function.__code__
        self._require("{}.__code__ is {}", function, code)
        if function.__defaults__:
            self._require("{}.__defaults__ is {}", function, function.__defaults__)
        try:
            defaults = self._constant(function.__defaults__ or ())
            made = self._copy(function, spelled_out(code).get("", code), defaults)
        except BaseException:
            del self._copies[function]
            raise
        self._copies[function] = made
        return made

    def _copy(self, function: FunctionType, code: CodeType, defaults: Any = ()) -> FunctionType:
        """Some code that stands for a function, or for a part of it."""
        code, inherited = without_super(code)
        self._codes[code_digest(code)] = code
        scope, cells = self._surroundings(function, code, inherited)
        key = digest(f"{code_digest(code)}{_text((scope, cells, defaults))}")
        if key not in _MADE:
            closure = tuple(CellType(cells.get(name)) for name in code.co_freevars)
            made = FunctionType(code, {"__name__": __name__, **scope}, None, defaults, closure)
            made.__qualname__, made.__module__ = f"{code.co_name.strip('<>')}_{key}", __name__
            FUNCTIONS.add(register_jitable(**CHECKED)(_MADE.setdefault(key, made)))
        translated: FunctionType = _MADE[key]
        return translated

    def _surroundings(
        self, function: FunctionType, code: CodeType, inherited: list[str]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The globals and the enclosing variables that some of a function's code reads."""
        scope, cells, loops = dict[str, Any](), dict[str, Any](), spelled_out(function.__code__)
        enclosed = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        for read in reads(code):
            name, is_global = read.path[0], read.is_global
            try:
                if is_global and name in inherited:
                    scope[name] = self._function(self._inherited(enclosed["__class__"], name))
                elif is_global and name in loops:
                    scope[name] = self._copy(function, loops[name])
                elif name in enclosed and name != "__class__" and enclosed[name] != CellType():
                    value = enclosed[name].cell_contents
                    self._require("{}.cell_contents is {}", enclosed[name], value)
                    self._follow(value, read.path, scope if is_global else cells)
                elif is_global and name in function.__globals__:
                    value = function.__globals__[name]
                    self._require(f"{{}}[{name!r}] is {{}}", function.__globals__, value)
                    self._follow(value, read.path, scope)
                elif is_global and not hasattr(builtins, name):
                    raise Refused("not defined")
            except Refused as refused:
                raise _refusal(code, read, refused) from None
        return scope, cells

    def _inherited(self, class_cell: CellType, name: str) -> Any:
        """What `super()` finds."""
        cls, source = class_cell.cell_contents, self.part._source
        if not isinstance(source, cls):
            raise Refused("called through super() in another object")
        method = getattr(super(cls, type(source)), name, None)
        self._require(f"super({{}}, {{}}).{name} is {{}}", cls, type(source), method)
        return method

    def _follow(self, value: Any, path: tuple[str, ...], scope: dict[str, Any]) -> None:
        """Put a value in a scope, or a module with what the path goes on to take from it."""
        name, *onward = path
        if not onward or isinstance(value, (*_NUMBERS, str, list, np.ndarray)):
            scope[name] = self._constant(value)
            return
        if not hasattr(value, onward[0]):
            raise Refused("not defined")
        inner = getattr(value, onward[0])
        if not _is_library(value):
            again, same = getattr(value, onward[0]), "==" if isinstance(inner, _NUMBERS) else "is"
            if not (again == inner if same == "==" else again is inner):
                raise Refused("not a constant")
            self._require(f"{{}}.{onward[0]} {same} {{}}", value, inner)
        holder = scope.setdefault(name, ModuleType(name))
        if isinstance(holder, ModuleType):
            self._follow(inner, tuple(onward), vars(holder))

    def _constant(self, value: Any) -> Any:
        """A value to compile in."""
        if value is None or isinstance(value, (*_NUMBERS, str)):
            return value
        if isinstance(value, tuple | list):
            if hasattr(value, "_fields"):
                return type(value)(*map(self._constant, value))
            return _alike([self._constant(item) for item in self._unchanged(value)])
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            self._require("{}.tobytes() == {}", value, value.tobytes())
            return np.array(value, order="C")
        if isinstance(getattr(value, "__self__", None), np.random.RandomState | random.Random):
            raise Refused("a draw from a shared generator")
        if is_jitted(value):
            return self._function(value.py_func)
        if callable(value) and _is_known(value):
            return value
        if isinstance(value, FunctionType):
            return self._function(value)
        raise Refused(f"a {type(value).__name__}")

    def _unchanged(self, items: Any) -> Any:
        if isinstance(items, list):
            self._require("list(map(id, {})) == {}[0]", items, (list(map(id, items)), items[:]))
        return items

    # Objects

    def _record(self, source: Any, roots: Iterable[str]) -> Any:
        """A tuple of the attributes that some methods read, and those that they call."""
        kind, own = type(source), getattr(source, "__dict__", {})
        size = len(own)
        stand_ins = self.part._stand_ins if source is self.part._source else {}
        data: dict[str, Any] = {}
        methods: dict[str, Any] = {}
        properties: dict[str, Any] = {}

        def take(name: str) -> None:
            member = inspect.getattr_static(kind, name, None)
            if name in stand_ins:
                data[name] = stand_ins[name]
            elif name in own:
                self._require(f"{{}}[{name!r}] is {{}}", own, own[name])
                data[name] = self._datum(own[name])
            elif isinstance(member, FunctionType | property):
                self._require(f"{{}}.{name} is {{}}", kind, member)
                if hasattr(source, "__dict__"):  # where another could come to hide it
                    self._require("len({}.__dict__) == {}", source, size)
                function = member.fget if isinstance(member, property) else member
                into = properties if isinstance(member, property) else methods
                into[name] = self._function(function)
            elif hasattr(source, name):
                if (value := getattr(source, name)) is not getattr(source, name):
                    raise Refused("not a constant")
                self._require(f"{{}}.{name} is {{}}", source, value)
                data[name] = self._datum(value)
            else:
                raise Refused("not declared")

        wanted: list[tuple[str, CodeType | None, Read | None]]
        wanted = [(name, None, None) for name in (*getattr(kind, "_fields", ()), *roots)]
        tried, passed_to = set[str](), set[FunctionType]()
        own_methods = _methods_of(kind)
        while wanted:
            name, code, read = wanted.pop(0)
            try:
                if name not in tried:
                    take(name)
                tried.add(name)
            except Refused as refused:
                if code and read:
                    raise _refusal(code, read, refused) from None
                if name in roots:
                    raise
            for function in [f for f in self._copies if f not in passed_to]:
                passed_to.add(function)
                if function in own_methods:
                    wanted += _own_reads(function)
                else:  # a helper that is passed the object may read any of its data
                    names = (read.path[1] for read in _argument_reads(function.__code__))
                    wanted += [(n, None, None) for n in names if n in stand_ins or n in own]

        cells = [name for name in stand_ins if name in data and hasattr(data[name], "get")]
        key = digest(f"{[*data]}{cells}{_text((methods, properties))}")
        if key not in _MADE:
            _MADE[key] = record_class(f"Record_{key}", [*data], cells, methods, properties)
        return _MADE[key](data.values())

    def _datum(self, value: Any) -> Any:
        """A value for a kernel to hold, and so to take another without compiling."""
        if isinstance(value, _NUMBERS):
            return value.item() if isinstance(value, np.generic) else value
        if isinstance(value, str):
            return Word.of(value)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.ndim:
            if not value.flags.c_contiguous:
                return self._constant(value).view(Frozen)
            return value if value.flags.writeable and not self.part._frozen else value.view(Frozen)
        if value is None or type(value) in STRUCTS or isinstance(value, Plain):
            return value
        if type(value) in STRUCT_CLASSES or hasattr(value, "_fields"):
            functions = inspect.getmembers_static(type(value), inspect.isfunction)
            return self._record(value, [name for name, _ in functions if name[0] != "_"])
        if isinstance(value, tuple | list):
            return _alike([self._datum(item) for item in self._unchanged(value)])
        if isinstance(value, FunctionType):
            return self._function(value)
        raise Refused(f"a {type(value).__name__}")


def _methods_of(cls: type) -> list[Any]:
    members = (one for base in cls.__mro__ for one in vars(base).values())
    return [
        one.fget if isinstance(one, property) else one
        for one in members
        if isinstance(one, FunctionType | property)
    ]


def _own_reads(method: Any) -> list[tuple[str, CodeType, Read]]:
    """The attributes that a method takes from `self`."""
    code = method.__code__
    on_self = (read for read in _argument_reads(code) if read.path[0] == code.co_varnames[0])
    return [(read.path[1], code, read) for read in on_self]


def _argument_reads(code: CodeType) -> list[Read]:
    arguments = code.co_varnames[: code.co_argcount]
    return [r for r in reads(code) if r.path[1:] and r.path[0] in arguments and not r.is_global]


def _refusal(code: CodeType, read: Read, refused: Refused) -> Uncompilable:
    name = ".".join(read.path if read.is_global else read.path[:2])
    return Uncompilable(Line(code.co_filename, read.line), f"{name} is {refused}")


def _alike(items: list[Any]) -> tuple[Any, ...]:
    """A tuple, which can be indexed by a variable only if its items are of one type."""
    if {type(item) for item in items} == {int, float}:
        return tuple(map(float, items))
    return tuple(items)


def _is_library(value: Any) -> bool:
    return isinstance(value, ModuleType) and value.__name__ in ("math", "numpy")


def _is_known(function: Callable[..., Any]) -> bool:
    """Whether Numba, or `inline`, has a form of it."""
    if isinstance(function, FunctionType) and function in FUNCTIONS:
        return True
    if isinstance(function, type):
        return issubclass(function, (*_NUMBERS, BaseException))
    if isinstance(function, FunctionType) and not function.__module__.startswith("numpy"):
        return False
    cpu_target.target_context.refresh()
    try:
        cpu_target.typing_context.resolve_value_type(function)
    except ValueError:
        return False
    return True


def _text(value: Any) -> str:
    """All that a translated value does."""
    if isinstance(value, ModuleType):
        value = {name: one for name, one in vars(value).items() if not name.startswith("__")}
    if isinstance(value, dict):
        value = tuple(value.items())
    if isinstance(value, tuple):
        return f"{getattr(value, '_fields', '')}({','.join(map(_text, value))})"
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}{digest(value.tobytes())}"
    if isinstance(value, FunctionType) and value in FUNCTIONS:
        return trusted_digest(value)
    if callable(value):
        return f"{getattr(value, '__module__', '')}.{value.__name__}"
    return repr(value)
