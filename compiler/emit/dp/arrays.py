"""Prints expressions for `support/dp/arithmetic.py`, which evaluates them for every row at once.

What is the same in every row stays plain Python. Each int has bounds, and where they cannot rule
out that int64 wraps, the code measures the operands first.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from vhd.compiler import ir
from vhd.compiler.emit.printer import (
    ATOM,
    BINDING,
    COMPARISON,
    CONDITIONAL,
    OR,
    POWER,
    SIGN,
    tuple_of,
)
from vhd.compiler.emit.python import as_number
from vhd.compiler.emit.solving import Solving
from vhd.compiler.passes.facts import can_fault, faults
from vhd.compiler.support.builtins import ARRAY_INT_BITS, BUILTINS, Interval
from vhd.compiler.support.source import MAX_SET_SIZE

CHECKED = (-(2**ARRAY_INT_BITS), 2**ARRAY_INT_BITS)  # what a measured int lies within
_JUNK = {ir.BOOL: "False", ir.INT: "1", ir.REAL: "1.0"}


class Code(NamedTuple):
    text: str
    binding: int = ATOM
    bounds: Interval = CHECKED

    def tight(self, at_least: int) -> str:
        return self.text if self.binding >= at_least else f"({self.text})"


def hull(*intervals: Interval) -> Interval:
    return min(low for low, _ in intervals), max(high for _, high in intervals)


class Arrays:
    """For one stretch."""

    def __init__(self, writer: Solving) -> None:
        self.writer = writer
        self.axial: set[ir.Symbol] = set()  # the indexes that are axes, and the lets that read them
        self.bounds: dict[ir.Symbol, Interval] = {}  # CHECKED for any other
        self.open: tuple[ir.Symbol, ...] = ()
        self.shapes: set[tuple[ir.Symbol, ...]] = set()  # the sets that some array spans together

    def is_array(self, part: object) -> bool:
        return self.writer.varying(part) or bool(ir.mentions(part) & self.axial)

    @contextmanager
    def over(self, indexes: Sequence[ir.Symbol]) -> Iterator[None]:
        outer = self.open
        self.open += tuple(index.over for index in indexes)
        self.shapes.add(self.open)
        self.axial.update(indexes)
        yield
        self.axial.difference_update(indexes)
        self.open = outer

    def junk(self, kind: ir.Type) -> str:
        return f"{self.writer.name(kind.set)}[0]" if kind.set else _JUNK[kind]

    def plain(self, value: ir.Expr) -> Code:
        if can_fault(value):
            return Code(f"dp.attempt(lambda: {self.writer.text(value)}, {self.junk(value.type)})")
        return Code(*self.writer.printed(value))

    def text(self, value: ir.Expr) -> str:
        return self.code(value).text

    def lazy(self, value: ir.Expr) -> str:
        """What can fail must know which rows need it."""
        return "lambda: " * can_fault(value) + self.text(value)

    def code(self, value: ir.Expr, any_size: bool = False) -> Code:
        """With `any_size`, a plain int is left as it is."""
        if self.is_array(value):
            code = self.array(value)
        else:
            code = self.plain(value)
            if isinstance(value, ir.Const) and abs(value.value) <= CHECKED[1]:
                return code._replace(bounds=(value.value, value.value))
            if value.type == ir.INT and not any_size and not isinstance(value, ir.SetFact):
                return Code(f"dp.checked({code.text})")
        if value.type == ir.BOOL or value.type.set:
            return code._replace(bounds=(0, MAX_SET_SIZE if value.type.set else 1))
        return code

    def array(self, value: ir.Expr) -> Code:
        match value:
            case ir.Ref():
                return self.reference(value)
            case ir.Call():
                return self.call(value)
            case ir.Within(type=ir.Type(set=ir.Symbol() as members)):
                return Code(f"dp.within({self.text(value.operand)}, {self.writer.name(members)})")
            case ir.Logic():
                return self.logic(value)
            case ir.Conditional():
                return self.conditional(value)
            case ir.Reduce():
                return self.reduction(value)
        assert isinstance(value, ir.Entry)
        items = [self.code(item) for item in value.items]
        where = f"{self.writer.name(value.index)}, {self.writer.name(value.index.over)}"
        text = f"entry({tuple_of(f'lambda: {item.text}' for item in items)}, {where})()"
        return Code(text, ATOM, hull(*(item.bounds for item in items)))

    def reference(self, ref: ir.Ref) -> Code:
        symbol, text = ref.symbol, self.writer.name(ref.symbol)
        if ref.indices:
            index = ", ".join(map(self.text, ref.indices))
            lookup = f"dp.lookup({text!r}, {text}, {self.writer.axes(symbol)})"
            if self.writer.varying.symbol(symbol):
                self.shapes.add(symbol.axes)
                text += f"[{index}]"
            elif sum(map(self.writer.varying, ref.indices)) > 1:
                text = f"dp.pick({lookup}, {index})"
            else:
                text = f"{lookup}[{index}]"
        return Code(text, ATOM, self.bounds.get(symbol, CHECKED))

    def call(self, call: ir.Call) -> Code:
        builtin, given = BUILTINS[call.function], list(call.operands)
        if call.function in ("add", "subtract", "multiply"):
            given = _with_one_cast(given)
        elif call.function == "int" and given[0].type != ir.BOOL:
            return self.code(given[0])
        is_whole = call.type == ir.INT and builtin.bounds is not None
        operands = [self.code(operand, any_size=not is_whole) for operand in given]
        sign, binding = builtin.written, BINDING.get(builtin.written, ATOM)
        is_operator = sign in BINDING and not faults(call) and not (is_whole and sign == "**")
        if binding == COMPARISON and any(operand.type == ir.REAL for operand in given):
            is_operator = False
        listed, bounds = ", ".join(operand.text for operand in operands), CHECKED
        if is_whole and builtin.bounds:
            each = [operand.bounds for operand in operands]
            bounds = (hull(*each) if builtin.arity is None else builtin.bounds(*each)) or CHECKED
            if max(-bounds[0], bounds[1]) >= 2**63:
                return Code(f"dp.exact({call.function!r}, {listed})")
        if not is_operator:
            return Code(f"dp.{call.function}({listed})", ATOM, bounds)
        if len(operands) == 1:
            return Code(f"-{operands[0].tight(ATOM)}", SIGN, bounds)
        left = operands[0].tight(binding + (binding in (COMPARISON, POWER)))
        return Code(f"{left} {sign} {operands[1].tight(binding + 1)}", binding, bounds)

    def logic(self, value: ir.Logic) -> Code:
        sign, method = (" & ", "both") if value.operator == "and" else (" | ", "either")
        if can_fault(value.operands[1:]):
            return Code(f"dp.{method}({', '.join(map(self.lazy, value.operands))})")
        return Code(sign.join(self.code(each).tight(ATOM) for each in value.operands), COMPARISON)

    def conditional(self, value: ir.Conditional) -> Code:
        sides, test = (self.code(value.then), self.code(value.otherwise)), self.code(value.test)
        bounds = hull(*(side.bounds for side in sides))
        if not self.is_array(value.test):
            text = f"{sides[0].tight(OR)} if {test.tight(OR)} else {sides[1].text}"
            return Code(text, CONDITIONAL, bounds)
        risks = can_fault(value.then), can_fault(value.otherwise)
        listed = ", ".join("lambda: " * risk + side.text for risk, side in zip(risks, sides))
        return Code(
            f"dp.{'choose' if any(risks) else 'where'}({test.text}, {listed})", ATOM, bounds
        )

    def reduction(self, value: ir.Reduce) -> Code:
        span, name, body = value.span, value.function, value.body
        tests = tuple(clause for clause in value.clauses if isinstance(clause, ir.Expr))
        keep = [ir.Logic(span, ir.BOOL, "and", tests)] if tests else []
        if name in ("any", "all"):
            found = body if name == "any" else ir.Call(span, ir.BOOL, "not_", (body,))
            listed, _ = self.generator(value, [ir.Logic(span, ir.BOOL, "and", (*tests, found))])
            return Code(f"dp.any({listed})" if name == "any" else f"dp.not_(dp.any({listed}))")
        if name == "sum":
            factors = None if can_fault(body) else self.factors(body, keep)
            listed, _ = self.generator(value, factors or [body, *keep])
            return Code(f"dp.{'dot' if factors else 'sum'}({listed})")
        listed, bounds = self.generator(value, [body, *keep])
        if value.default:
            default = self.code(value.default)
            listed, bounds = f"{listed}, default={default.text}", hull(bounds, default.bounds)
        return Code(f"dp.extreme({name!r}, {listed})", ATOM, bounds)

    def factors(self, item: ir.Expr, keep: Sequence[ir.Expr]) -> Sequence[ir.Expr] | None:
        """A sum's item as a product. One that varies may be NaN where it is filtered out."""
        if keep:
            return None if self.writer.varying(item) else [item, *keep]
        if isinstance(item, ir.Call) and item.function == "multiply":
            return _with_one_cast(item.operands)
        return None

    def generator(self, node: ir.Node, parts: Sequence[ir.Expr]) -> tuple[str, Interval]:
        """The node's sets and a function of their members for each part, and the first's bounds."""
        indexes = ir.indexes_of(node)
        with self.over(indexes):
            codes = [self.code(part) for part in parts]
        functions = (f"lambda {', '.join(self.writer.names(indexes))}: {c.text}" for c in codes)
        return ", ".join([self.sets(indexes), *functions]), codes[0].bounds

    def table(self, array: ir.Array) -> Code:
        if ir.find(array, ir.Entry):  # a written table is read one cell at a time
            cell = self.code(array.cell)
            cells = self.writer.flat(cell.text, array.indexes)
            return Code(f"dp.table({self.sets(array.indexes)}, {cells})", ATOM, cell.bounds)
        listed, bounds = self.generator(array, [array.cell])
        return Code(f"dp.table({listed})", ATOM, bounds)

    def sets(self, indexes: Sequence[ir.Symbol]) -> str:
        return tuple_of(self.writer.name(index.over) for index in indexes)


def _with_one_cast(operands: Sequence[ir.Expr]) -> list[ir.Expr]:
    """Beside a number, NumPy takes a bool for one."""
    left, right = operands
    return [left, as_number(right)] if as_number(right) is not right else [as_number(left), right]
