"""Cuts `play` into stretches without a decision, and writes the code that runs them in turn."""

from collections.abc import Iterable

from attrs import evolve

from vhd.compiler import ir
from vhd.compiler.emit.dp.all_rows import AllRows
from vhd.compiler.emit.dp.one_row import OneRow
from vhd.compiler.emit.dp.points import Goto, ordered
from vhd.compiler.passes.dominance import find_resources
from vhd.compiler.passes.facts import Varying, can_end_early, has_weak_relaxation
from vhd.compiler.passes.hoisting import hoisted, phase_of_body
from vhd.compiler.passes.liveness import Live, Liveness
from vhd.compiler.passes.parallel import independent_variables
from vhd.compiler.passes.resets import with_resets
from vhd.compiler.passes.sinking import sunk

Shapes = set[tuple[ir.Symbol, ...]]


class Stages(OneRow):
    def __init__(self, family: ir.Family) -> None:
        super().__init__(family)
        self.has_weak_milp = has_weak_relaxation(self.program, self.varying)
        self.resources = find_resources(family, self.program, self.final)
        program = with_resets(self.program)
        self.independent = independent_variables(program, self.final, self.varying)
        self.varying = Varying(program, also=self.independent)
        self.program, self.phase_starts = hoisted(sunk(program, self.varying), self.varying)
        self.live = Liveness(self.program, self.final, self.varying)
        self.layouts: dict[str, dict[ir.Symbol, None]] = {"_states": {}}  # what each row may hold
        self.held: Live = frozenset()  # the values that `_rows` holds
        self.exits: list[Goto] = []  # out of play, and out of each open loop that holds a decision
        self.earlier: dict[int, str] = {}  # by decision
        loops = tuple(ir.find(self.program, ir.Loop))
        self.recurring = {id(decision) for decision in ir.find(loops, ir.Decision)}

    def sweep(self) -> str:
        objective = self.family.objective
        self.write(f"_weights = dp.weigh({self.weights()})", objective)
        if assumed := ordered(self.resources.nonnegative):
            ranked = (f"({self.name(param)}, {len(param.axes)})" for param in assumed)
            self.write(f"dp.assume_nonnegative({', '.join(ranked)})")
        self.write("_rows = dp.start(_states)")
        self.exits.append(end := self.point("_end", self.live.at_end, objective))
        self.stages(self.program, end.live)
        self.arrive(end)
        if not isinstance(self.final, ir.Const) or self.final.value:
            rest = ir.Ref(objective.span, ir.REAL, ir.Symbol("", "total", objective.span))
            self.advance((ir.Update(objective.span, rest, "+=", self.final),), frozenset())
        self.write("return _rows")
        body = self.take_lines()
        for layout, fields in self.layouts.items():
            self.write(f"{layout} = dp.layout({', '.join(map(self.declared, fields))})")
        self.lines += body
        return self.take_body()

    def declared(self, symbol: ir.Symbol) -> str:
        kind = self.name(symbol.type.set) if symbol.type.set else repr(symbol.type.name)
        better = self.resources.better.get(symbol, 0)
        return f"({self.name(symbol)!r}, {kind}, {self.axes(symbol)}, {better})"

    def new_point(self, live: Live) -> str:
        self.layouts["_states"] |= dict.fromkeys(ordered(live))
        return f"dp.point({', '.join(map(repr, self.names(ordered(live))))})"

    def point(self, stem: str, live: Live, origin: ir.Node) -> Goto:
        name = stem if stem == "_next" else self.fresh(stem)
        self.write(f"{name} = {self.new_point(live)}")
        return Goto(origin.span, name, live)

    def arrive(self, target: Goto) -> None:
        """Takes `_rows` to a point, and goes on with all the rows that have come there."""
        self.write(f"_rows = dp.forward(_rows, {target.point})")
        self.held = target.live

    def routed(self, block: ir.Block, in_loop: bool = False) -> ir.Block:
        """The block, with a `Goto` for each way out of it."""

        def route(statement: ir.Statement) -> ir.Statement:
            if type(statement) is ir.Stop or (type(statement) is ir.Break and not in_loop):
                target = self.exits[0 if type(statement) is ir.Stop else -1]
                return evolve(target, span=statement.span)
            is_loop = in_loop or isinstance(statement, ir.Loop)
            return ir.with_bodies(statement, lambda body: self.routed(body, is_loop))

        return tuple(map(route, block))

    def ending(self, block: ir.Block, target: Goto) -> ir.Block:
        block = self.routed(block)
        return block if block and isinstance(block[-1], Goto) else (*block, target)

    def stretch(self, block: ir.Block) -> None:
        self.one_row(block, self.held)
        (arrays := AllRows(self)).function("_all()", block, self.held)
        self.run("each", ["_rows", "_one", "_all", *self.width(arrays.shapes)], block[0])

    def run(self, method: str, operands: Iterable[str], origin: ir.Node) -> None:
        self.write("")
        self.write(f"dp.{method}({', '.join(operands)})", origin)

    def width(self, shapes: Shapes) -> list[str]:
        sizes = sorted({" * ".join(f"len({self.name(s)})" for s in shape) for shape in shapes})
        return [f"width=max({', '.join(sizes)})"] if sizes[1:] else [f"width={s}" for s in sizes]

    def advance(self, block: ir.Block, after: Live) -> None:
        if block:
            self.stretch(self.ending(block, self.point("_next", after, block[-1])))
            self.write("_rows = _next")
        elif after != self.held:
            self.write(f"_rows = dp.forward(_rows, {self.new_point(after)})")
        self.held = after

    def stages(self, block: ir.Block, after: Live) -> None:
        pending: ir.Block = ()
        for k, statement in enumerate(block):
            if not ir.find(statement, ir.Decision) and not self.outlives(statement, block[k:]):
                pending += (statement,)
                continue
            self.advance(pending, self.live.before((statement,), after))
            pending = ()
            match statement:
                case ir.Decision():
                    self.decision(statement)
                case ir.Loop(over=ir.Symbol() as variable) if variable in self.independent:
                    self.batches(variable, statement)
                case ir.Loop():
                    self.rounds(statement)
                case ir.If():
                    self.fork(statement)
                case _:
                    with self.indented("if _rows:"):
                        self.statement(statement)
        self.advance(pending, after)

    def outlives(self, statement: ir.Statement, rest: ir.Block) -> bool:
        """Whether it is a `let` that is the same in every row, for later stretches to read."""
        is_constant = isinstance(statement, ir.Define) and not self.varying.symbol(statement.symbol)
        return is_constant and bool(ir.find(rest, ir.Decision))

    def rounds(self, loop: ir.Loop) -> None:
        head, after = self.held, self.live.after(loop)
        if can_end_early(loop):
            self.earlier[id(loop.body[0])] = self.point("_earlier", head, loop).point
        self.exits.append(self.point("_left", after, loop))
        with self.indented("if _rows:"), self.indented(self.loop_header(loop), loop):
            self.stages(loop.body, head)
            with self.indented("if not _rows:"):
                self.write("break")
        self.arrive(self.exits.pop())

    def batches(self, variable: ir.Symbol, loop: ir.Loop) -> None:
        with self.indented(f"for _batch in dp.batches({self.name(variable.over)}):", loop):
            self.write(f"_rows = dp.fan_out(_rows, {self.name(variable)!r}, _batch)")
            self.held = frozenset([variable])
            self.stages(loop.body, self.held)
            self.write("_rows = dp.fan_in(_rows, _batch)", loop)
        self.held = frozenset()

    def fork(self, statement: ir.If) -> None:
        """Rows that take different arms are at different points of play, so they part."""
        after, bodies = self.live.after(statement), ir.bodies(statement)
        starts = [self.point("_arm", self.live.before(body, after), statement) for body in bodies]
        joined = self.point("_joined", after, statement)
        arms = tuple(evolve(arm, body=(start,)) for arm, start in zip(statement.arms, starts))
        self.stretch((ir.If(statement.span, arms, ()), starts[-1]))
        for body, start in zip(bodies, starts):
            self.write(f"_rows = {start.point}")
            self.held = start.live
            self.stages(body, after)
            self.arrive(joined)

    def decision(self, decision: ir.Decision) -> None:
        operands = ["_rows", *filter(None, [self.earlier.get(id(decision))])]
        operands += ["thin=True"] * bool(self.held & self.resources.better.keys())
        operands += ["recurs=False"] * (id(decision) not in self.recurring)
        self.write(f"_rows = dp.decide({', '.join(operands)})", decision)
        following = self.point("_next", self.live.after(decision), decision)
        for action in decision.actions:
            match action.arguments, self.ending(action.body, evolve(following, span=action.span)):
                case (), (Goto(point=point),):
                    self.write(f"dp.pass_on(_rows, {action.name!r}, {point})", action)
                case _, body:
                    self.action(action, body)
        self.write("_rows = _next")
        self.held = following.live

    def action(self, action: ir.Tool, body: ir.Block) -> None:
        arguments, layout = [a.symbol for a in action.arguments], self.fresh("_options")
        self.one_row(body, self.held, arguments)
        self.layouts[layout] = dict.fromkeys(arguments)
        start, chosen, screens = 0, frozenset(arguments), []
        shapes = {argument.axes for argument in arguments if argument.axes}
        for phase, end in zip(("once", "each"), self.phase_starts[action.name]):
            own = {*arguments, *(d.symbol for d in body[:end] if isinstance(d, ir.Define))}
            passed = frozenset(filter(self.varying.symbol, own & ir.free_in(body[end:])))
            can_drop_options = passed != chosen or ir.find(body[start:end], ir.Require)
            if start < end and (phase == "once" or can_drop_options):
                block = phase_of_body(body, start, end, self.varying)
                block += (Goto(action.span, "_kept", passed),)
                (arrays := AllRows(self)).function(f"_{phase}(_kept)", block, chosen)
                self.layouts[layout] |= dict.fromkeys(ordered(passed))
                start, chosen, shapes = end, passed, shapes | arrays.shapes
                screens.append(f"{phase}=_{phase}")
        block = phase_of_body(body, start, len(body), self.varying)
        (arrays := AllRows(self, chosen)).function("_all()", block, self.held)
        operands = ["_rows", repr(action.name), f"lambda: {self.domains(action)}", layout]
        operands += ["_one", "_all", *self.width(shapes | arrays.shapes), *screens]
        self.run("act", operands, action)
