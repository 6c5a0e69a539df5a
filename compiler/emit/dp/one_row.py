"""Writes a stretch as a function of one row, for when rows are too few to repay NumPy."""

from collections.abc import Iterable

from vhd.compiler import ir
from vhd.compiler.emit.dp.points import Goto, added_by, ordered
from vhd.compiler.emit.printer import NOT, PRODUCT, tuple_of
from vhd.compiler.emit.solving import Solving
from vhd.compiler.passes.liveness import Live


class OneRow(Solving):
    def __init__(self, family: ir.Family) -> None:
        self.own_names: dict[ir.Symbol, str] = {}
        super().__init__(family)

    def name(self, symbol: ir.Symbol) -> str:
        """Rewrites move statements past one another, so no two locals may share a name."""
        if symbol.kind == "index":
            return super().name(symbol)
        if symbol not in self.own_names:
            name = super().name(symbol)
            self.own_names[symbol] = self.fresh(name) if name in self.own_names.values() else name
        return self.own_names[symbol]

    def one_row(self, block: ir.Block, held: Live, arguments: Iterable[ir.Symbol] = ()) -> None:
        parameters = ["_score", "_trail", *self.names([*ordered(held), *arguments])]
        with self.indented(f"def _one({', '.join(parameters)}):"):
            updated = ir.updated_in(block)
            for array in ordered(symbol for symbol in updated & held if symbol.axes):
                name = self.name(array)
                self.write(f"{name} = {_converted('list', name, len(array.axes))}")
            self.block(block)

    def statement(self, statement: ir.Statement) -> None:
        match statement:
            case ir.Update(target=target) if target.symbol.kind == "total":
                amount = self.text(added_by(statement), PRODUCT + 1)
                self.write(f"_score += _weights[{target.symbol.name!r}] * {amount}", statement)
            case ir.Require():
                with self.indented(f"if not {self.text(statement.test, NOT)}:", statement):
                    self.write("return None")
            case Goto():
                values = ordered(statement.live)
                key = tuple_of(_converted("tuple", self.name(s), len(s.axes)) for s in values)
                self.write(f"return {statement.point}.keep({key}, _score, _trail)")
            case _:
                super().statement(statement)


def _converted(kind: str, array: str, rank: int) -> str:
    """The array as nested lists or tuples."""
    if rank <= 1:
        return f"{kind}({array})" if rank else array
    return f"{kind}([{_converted(kind, '_row', rank - 1)} for _row in {array}])"
