"""What the writers of the solver modules share: the part of `play` that an engine needs."""

from vhd.compiler import ir
from vhd.compiler.emit.printer import tuple_of
from vhd.compiler.emit.python import Python
from vhd.compiler.passes.facts import Varying
from vhd.compiler.passes.objective import weight_of, without_totals
from vhd.compiler.passes.slicing import solver_view


class Solving(Python):
    def __init__(self, family: ir.Family) -> None:
        super().__init__(family)
        self.program = solver_view(family)
        self.varying = Varying(self.program)
        self.final = without_totals(family.objective)

    def axes(self, symbol: ir.Symbol) -> str:
        return tuple_of(self.names(symbol.axes))

    def domains(self, action: ir.Tool) -> str:
        def domain(argument: ir.Argument) -> str:
            symbol = argument.symbol
            kind = "member" if symbol.type.set else symbol.type.name
            shape = f"{self.axes(symbol)}, {self.bounds(argument)}"
            return f"Domain({symbol.name!r}, {kind!r}, {shape})"

        return f"[{', '.join(map(domain, action.arguments))}]"

    def weights(self) -> str:
        """The operands of `weigh`: the sense, and each total's weight in the objective."""
        weights = ", ".join(
            f"{total.name!r}: {self.text(weight_of(total, self.family.objective))}"
            for total in self.family.declared("total")
        )
        return f"{self.family.maximize}, {{{weights}}}"
