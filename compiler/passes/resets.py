"""Shows liveness where state is set afresh, so that what it held before is no part of a row."""

from attrs import evolve

from vhd.compiler import ir
from vhd.compiler.passes.facts import can_fault


def with_resets(program: ir.Block) -> ir.Block:
    """An equivalent program in which each such place is a `Define`."""
    return _reset_each_round(_whole_arrays(program))


def _whole_arrays(block: ir.Block) -> ir.Block:
    """Takes `a[k] = …` out of a `for k` in which nothing else has to do with it."""
    result: list[ir.Statement] = []
    for statement in block:
        if isinstance(statement, ir.Loop | ir.If) and ir.find(statement, ir.Decision):
            statement = ir.with_bodies(statement, _whole_arrays)
        elif isinstance(statement, ir.Loop) and isinstance(index := statement.over, ir.Symbol):
            inside = ir.bound_in(statement.body) | ir.updated_in(statement)
            for update in _overwrites(statement):
                symbol, value = update.target.symbol, update.value
                uses = sum(ref.symbol is symbol for ref in ir.find(statement, ir.Ref))
                if uses == 1 and not ir.mentions(value) & inside and not can_fault(value):
                    cells = ir.Array(update.span, (index,), value)
                    result.append(ir.Define(update.span, symbol, cells))
                    rest = tuple(other for other in statement.body if other is not update)
                    statement = evolve(statement, body=rest)
            if not statement.body:
                continue
        result.append(statement)
    return tuple(result)


def _reset_each_round(program: ir.Block) -> ir.Block:
    """State that has one value before a loop and at the end of its body has it at each start."""
    result = []
    for k, loop in enumerate(program):
        if isinstance(loop, ir.Loop) and ir.find(loop, ir.Decision):
            latest = {each.symbol: each for each in program[:k] if isinstance(each, ir.Define)}
            resets = tuple(
                evolve(first)
                for symbol, first in latest.items()
                if isinstance(value := first.value.cell, ir.Const)
                and _last_value(symbol, program[:k]) == value == _last_value(symbol, loop.body)
            )
            loop = evolve(loop, body=resets + loop.body)
        result.append(loop)
    return tuple(result)


def _last_value(symbol: ir.Symbol, block: ir.Block) -> ir.Expr | None:
    """What each of the symbol's cells is last set to in the block, if that is certain."""
    for statement in reversed(block):
        writes = [u for u in ir.find(statement, ir.Update) if u.target.symbol is symbol]
        if any(define.symbol is symbol for define in ir.find(statement, ir.Define)):
            return statement.value.cell if isinstance(statement, ir.Define) else None
        if writes:
            whole = statement is writes[0] and not symbol.axes and writes[0].operator == "="
            cellwise = isinstance(statement, ir.Loop) and writes[0] in _overwrites(statement)
            return writes[0].value if len(writes) == 1 and (whole or cellwise) else None
    return None


def _overwrites(loop: ir.Loop) -> list[ir.Update]:
    """The statements of a `for k` that are `a[k] = …` for every k."""
    return [
        update
        for update in loop.body
        if isinstance(update, ir.Update) and update.operator == "=" and not ir.exits(loop.body)
        if [isinstance(i, ir.Ref) and i.symbol for i in update.target.indices] == [loop.over]
    ]
