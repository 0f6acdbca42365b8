"""Spells out `sum(… for …)` and its like as loops, since Numba compiles no generator."""

import ast
import dis
import functools
import linecache
from collections.abc import Iterator
from types import CodeType
from typing import Any

# What each starts from, does with an item `_item`, and returns.
_EXTREME = """
if _empty or _item {} _result:
    _result, _empty = _item, False"""
_CHECKED = "if _empty: raise ValueError('there is nothing to take the {} of')\nreturn _result"
_REDUCTIONS = {
    "sum": ("_result = 0", "_result += _item", "return _result"),
    "any": ("pass", "if _item: return True", "return False"),
    "all": ("pass", "if not _item: return False", "return True"),
    "max": ("_result, _empty = 0, True", _EXTREME.format(">"), _CHECKED.format("max")),
    "min": ("_result, _empty = 0, True", _EXTREME.format("<"), _CHECKED.format("min")),
}


@functools.lru_cache(maxsize=4096)
def spelled_out(code: CodeType) -> dict[str, CodeType]:
    """A function, under the name "", and the helpers that it then calls. All their other names are
    globals. It is empty if there is nothing to do, or no source that matches the code.
    """
    names = {name for one in _codes(code) for name in one.co_names}
    if names.isdisjoint(_REDUCTIONS) or "super" in names or not (node := _source(code)):
        return {}
    speller = _Speller({*code.co_varnames, *code.co_cellvars})
    body = node.body if isinstance(node.body, list) else [ast.Return(node.body)]
    speller.define(
        "", [argument.arg for argument in node.args.posonlyargs + node.args.args], body, node
    )
    if len(speller.functions) == 1:
        return {}
    module = ast.fix_missing_locations(ast.Module(speller.functions, []))
    made = compile(module, code.co_filename, "exec").co_consts
    return {one.co_name.removeprefix("_itself"): one for one in made if isinstance(one, CodeType)}


class _Speller(ast.NodeTransformer):
    def __init__(self, variables: set[str]) -> None:
        self.variables, self.functions, self.count = variables, list[ast.stmt](), 0

    def define(self, name: str, parameters: list[str], body: list[Any], at: Any) -> None:
        arguments = ast.arguments(args=[ast.arg(one) for one in parameters])
        function = ast.FunctionDef(name or "_itself", arguments, [self.visit(one) for one in body])
        self.functions.append(ast.copy_location(function, at))

    def visit_Call(self, node: ast.Call) -> Any:
        reduction = _REDUCTIONS.get(getattr(node.func, "id", ""))
        over = node.args[0] if len(node.args) == 1 and not node.keywords else None
        if not (reduction and isinstance(over, ast.GeneratorExp | ast.ListComp)):
            return self.generic_visit(node)
        first, each, last = (_statements(text, node) for text in reduction)
        loop: list[ast.stmt] = [ast.Assign([ast.Name("_item", ast.Store())], over.elt), *each]
        for clause in reversed(over.generators):
            for condition in reversed(clause.ifs):
                loop = [ast.If(condition, loop)]
            loop = [ast.For(clause.target, clause.iter, loop)]
        inside = [one for one in ast.walk(over) if isinstance(one, ast.Name)]
        assigned = {one.id for one in inside if isinstance(one.ctx, ast.Store)}
        passed = sorted({one.id for one in inside} & self.variables - assigned)

        self.count += 1
        name, outer, self.variables = f"_loop{self.count}", self.variables, {*passed, *assigned}
        self.define(name, passed, [*first, *loop, *last], node)
        self.variables = outer
        call = ast.Call(ast.Name(name), [ast.Name(one) for one in passed])
        return ast.copy_location(call, node)


def _statements(text: str, at: ast.AST) -> list[ast.stmt]:
    for node in ast.walk(module := ast.parse(text)):
        ast.copy_location(node, at)
    return module.body


def _source(code: CodeType) -> Any:
    """A function's syntax, if the file or the notebook's cell still says what the code does."""
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
        again = compile(tree, code.co_filename, "exec", dont_inherit=True)
    except SyntaxError:
        return None
    nodes = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and min(one.lineno for one in (node, *getattr(node, "decorator_list", ())))
        == code.co_firstlineno
    ]
    there = (one for one in _codes(again) if one.co_firstlineno == code.co_firstlineno)
    return nodes[0] if len(nodes) == 1 and _meaning(code) in map(_meaning, there) else None


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _codes(inner)


def _meaning(code: CodeType) -> list[tuple[str, str]]:
    """Its instructions, less what depends on the statements that were compiled along with it."""
    return [
        (
            one.opname,
            ""
            if one.opcode in dis.hasjump or isinstance(one.argval, CodeType)
            else repr(one.argval),
        )
        for part in _codes(code)
        for one in dis.get_instructions(part)
        if one.opname not in ("PUSH_NULL", "EXTENDED_ARG")
    ]
