"""Writes a stretch as a function of all rows at once, for `support/dp/stretch.py`."""

from vhd.compiler import ir
from vhd.compiler.emit.dp.arrays import CHECKED, Arrays, Code, hull
from vhd.compiler.emit.dp.points import Goto, added_by, ordered
from vhd.compiler.emit.python import as_number
from vhd.compiler.emit.solving import Solving
from vhd.compiler.passes.liveness import Live
from vhd.compiler.passes.parallel import is_cellwise, sole_state


class AllRows(Arrays):
    def __init__(self, writer: Solving, chosen: Live = frozenset()) -> None:
        """`chosen` has the values that depend on the option alone."""
        super().__init__(writer)
        self.chosen = chosen
        self.written: set[ir.Symbol] = set()  # so far, or in an earlier round of an open loop
        self.is_masked = False  # whether some rows may be passing a statement by
        self.breaks: list[str] = []  # how to leave each open loop
        self.summed: set[ir.Symbol] = set()  # what a `for` that runs at once adds to

    def function(self, header: str, block: ir.Block, held: Live) -> None:
        writer, mentioned = self.writer, ir.mentions(block)
        with writer.indented(f"def {header}:"):
            for source, symbols in (("state", held), ("option", self.chosen)):
                for name in writer.names(ordered(mentioned & symbols)):
                    writer.write(f"{name} = dp.{source}({name!r})")
            # A masked assignment reads the old value, even where play never will.
            nested = tuple(s for s in block if not isinstance(s, ir.Update))
            updated = ir.updated_in(nested)
            for symbol in ordered(updated - held - ir.bound_in(block)):
                if symbol.kind != "total":
                    writer.write(f"{writer.name(symbol)} = {self.junk(symbol.type)}")
            self.block(block)

    def block(self, block: ir.Block) -> None:
        for statement in block:
            match statement:
                case ir.If():
                    self.branch(statement)
                case ir.Loop():
                    self.loop(statement)
                case _:
                    self.writer.write(self.simple(statement), statement)

    def simple(self, statement: ir.Statement) -> str:
        match statement:
            case ir.Define(symbol=symbol):
                return f"{self.writer.name(symbol)} = {self.first_value(statement)}"
            case ir.Update(target=target) if target.symbol.kind == "total":
                return self.gain(target.symbol, added_by(statement))
            case ir.Update():
                return f"{self.text(statement.target)} = {self.new_value(statement)}"
            case ir.Require():
                return f"dp.require({self.text(statement.test)})"
            case Goto(point=point, live=live):
                kept = map(repr, self.writer.names(ordered(live - self.written)))
                given = (f"{n}={n}" for n in self.writer.names(ordered(live & self.written)))
                return f"dp.leave({', '.join([point, *kept, *given])})"
        return self.breaks[-1]

    def first_value(self, define: ir.Define) -> str:
        symbol, value = define.symbol, define.value
        if not self.writer.varying.symbol(symbol):
            if not self.is_array(value):
                return self.constant(value)
            self.axial.add(symbol)
        code = self.table(value) if value.indexes else self.code(value.cell)
        self.written.add(symbol)
        self.bounds[symbol] = code.bounds if symbol.kind == "let" else hull(code.bounds, CHECKED)
        return code.text

    def constant(self, value: ir.Array) -> str:
        text = self.plain(value.cell).text
        for index in reversed(value.indexes):
            text = f"[{text} {self.writer.clauses([index])}]"
        return text

    def gain(self, total: ir.Symbol, amount: ir.Expr) -> str:
        factors = [amount]
        if isinstance(amount, ir.Call) and amount.function == "multiply" and self.is_array(amount):
            factors = list(amount.operands)
        listed = ", ".join(self.code(as_number(factor), any_size=True).text for factor in factors)
        return f"dp.gain({total.name!r}, {listed}{', whole=True' * amount.type.whole})"

    def new_value(self, update: ir.Update) -> str:
        target, value, symbol = update.target, update.value, update.target.symbol
        self.written.add(symbol)
        if symbol in self.summed:
            text = f"{self.text(target)} + dp.summed({self.text(added_by(update))})"
            return f"dp.checked({text})" if target.type == ir.INT else text
        if update.operator != "=":
            sign = "add" if update.operator == "+=" else "subtract"
            value = ir.Call(update.span, target.type, sign, (target, value))
        code, known = self.code(value), self.bounds.get(symbol, CHECKED)
        if target.type == ir.INT and hull(known, code.bounds) != known:
            if self.breaks:  # the next round relies on the bounds that this one had
                code = Code(f"dp.checked({code.text})")
            self.bounds[symbol] = hull(known, code.bounds)
        return f"dp.assign({self.text(target)}, {code.text})" if self.is_masked else code.text

    def branch(self, statement: ir.If) -> None:
        writer, was_masked = self.writer, self.is_masked
        rows_part = self.is_array(tuple(arm.test for arm in statement.arms))
        self.is_masked = was_masked or rows_part
        rest = writer.fresh("_rest") if statement.arms[1:] or statement.otherwise else ""
        for k, arm in enumerate(statement.arms):
            test = self.text(arm.test)
            header = f"{'el' * (k > 0)}if {test}:"
            if rows_part:
                header = f"with {rest if k else f'dp.branch({test})' + f' as {rest}' * bool(rest)}:"
            with writer.indented(header, arm):
                if rows_part and k:
                    writer.write(f"{rest}.only({test})", arm)
                self.block(arm.body)
        if statement.otherwise:
            with writer.indented(f"with {rest}:" if rows_part else "else:"):
                self.block(statement.otherwise)
        self.is_masked = was_masked

    def loop(self, loop: ir.Loop) -> None:
        writer, over, was_masked = self.writer, loop.over, self.is_masked
        updated = ir.updated_in(loop)
        self.written |= updated
        if isinstance(over, ir.Expr):
            variable, members = "_", f"range({self.plain(over).text})"
        else:
            variable, members = writer.names([over, over.over])
        if isinstance(over, ir.Symbol) and is_cellwise(loop, writer.varying):
            self.summed = {symbol for symbol in updated - ir.bound_in(loop) if not symbol.axes}
            sole = [] if was_masked else sole_state(loop, writer.varying, self.chosen)
            header = f"for {variable} in dp.at_once({', '.join([members, *writer.names(sole)])}):"
            with writer.indented(header, loop), self.over([over]):
                self.block(loop.body)
            self.summed = set()
            return
        tests = tuple(arm.test for arm in ir.find(loop, ir.Arm))
        rows_part = ir.breaks(loop.body) and self.is_array(tests)
        self.is_masked = was_masked or rows_part
        self.breaks.append("dp.break_()" if rows_part else "break")
        members = f"dp.rounds({members})" if rows_part else members
        with writer.indented(f"for {variable} in {members}:", loop):
            self.block(loop.body)
        self.breaks.pop()
        self.is_masked = was_masked
