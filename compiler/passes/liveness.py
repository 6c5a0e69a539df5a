"""Which values the rest of play can still read. Those, and no others, are the DP's state."""

from vhd.compiler import ir
from vhd.compiler.passes.facts import Varying

Live = frozenset[ir.Symbol]


class Liveness:
    def __init__(self, block: ir.Block, final: ir.Expr, varying: Varying) -> None:
        self._varying = varying
        self._after: dict[int, Live] = {}
        self._before: dict[int, Live] = {}
        self.at_end = self._reads(final)
        self._block(block, self.at_end, frozenset())

    def after(self, statement: ir.Statement) -> Live:
        return self._after[id(statement)]

    def before(self, block: ir.Block, following: Live) -> Live:
        return self._before[id(block[0])] if block else following

    def _reads(self, part: object) -> Live:
        return frozenset(
            symbol
            for symbol in ir.mentions(part)
            if self._varying.symbol(symbol) and symbol.kind != "total"
        )

    def _block(self, block: ir.Block, live: Live, on_break: Live) -> Live:
        for statement in reversed(block):
            self._after[id(statement)] = live
            live = self._before[id(statement)] = self._statement(statement, live, on_break)
        return live

    def _statement(self, statement: ir.Statement, live: Live, on_break: Live) -> Live:
        match statement:
            case ir.Define():
                return live - {statement.symbol} | self._reads(statement.value)
            case ir.Update(operator="=", target=ir.Ref(indices=())):
                return live - {statement.target.symbol} | self._reads(statement.value)
            case ir.Break():
                return on_break
            case ir.Stop():
                return self.at_end
            case ir.If():
                entering = (self._block(body, live, on_break) for body in ir.bodies(statement))
                return self._reads(tuple(arm.test for arm in statement.arms)).union(*entering)
            case ir.Loop(over=ir.Symbol() as round_) if self._varying.symbol(round_):
                return self._block(statement.body, frozenset([round_]), live) - {round_}
            case ir.Loop():
                head = live
                while (wider := head | self._block(statement.body, head, live)) != head:
                    head = wider
                return head
            case ir.Decision():
                return frozenset().union(
                    *(
                        self._block(action.body, live, on_break)
                        - {argument.symbol for argument in action.arguments}
                        for action in statement.actions
                    )
                )
        return live | self._reads(statement)
