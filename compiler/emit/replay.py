"""Writes `replay.py`: the family as plain Python, which defines what every plan is worth."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack

from vhd.compiler import ir
from vhd.compiler.emit.drawing import draw_body
from vhd.compiler.emit.printer import NOT, SUM, template, tuple_of
from vhd.compiler.emit.python import Python, imports
from vhd.compiler.emit.sizing import longest_paths, steps
from vhd.compiler.emit.templates import render
from vhd.compiler.passes.default_lets import deferred_lets


def replay_module(family: ir.Family) -> str:
    writer = _Replay(family)
    parts = {
        "draw": draw_body(family),
        "play": writer.play(),
        "measure": writer.measure(),
        "admits": writer.admits(),
        "tools": writer.tools(),
    }
    return render("replay.py", family=family.name, **parts, **imports(*parts.values()))


def _dict_of(entries: Iterable[tuple[str, str]]) -> str:
    return "{" + ", ".join(f"{key!r}: {code}" for key, code in entries) + "}"


class _Replay(Python):
    def __init__(self, family: ir.Family) -> None:
        super().__init__(family)
        self.loops: list[ir.Symbol] = []
        self.deferred = deferred_lets(family.play)

    def play(self) -> str:
        self.block(self.family.initial)
        for total in self.family.declared("total"):
            self.write(f"{self.name(total)} = 0")
        with self.indented("try:"):
            self.block(self.family.play)
        with self.indented("except Stop:"):
            pass
        objective = self.family.objective
        self.write(f"return finite({self.text(objective)}), {self.state()}", objective)
        return self.take_body()

    def measure(self) -> str:
        family = self.family
        work = steps(self, (family.initial, family.play, family.probes, family.objective))
        self.write(f"_steps = within_reach({work})", family.play[0])
        self.write(f"_made, _, _stopped = {longest_paths(self, family.play)}", family.play[0])
        self.write(f"_turns = {self.text(family.turns)}", family.turns)
        self.write("return Measures(_steps, max(_made, _stopped), _turns)")
        return self.take_body()

    def admits(self) -> str:
        for admit in self.family.admits:
            references = [s for s in ir.mentions(admit) if s.kind == "reference"]
            test = f"not {self.text(admit, NOT)}"
            with self.indented(f"if {'gap is not None and ' * bool(references)}{test}:", admit):
                self.write(f"return {admit.span.line}")
        self.write("return None")
        return self.take_body()

    def name(self, symbol: ir.Symbol) -> str:
        if symbol.kind != "reference" and symbol.name in ("optimum", "baseline", "gap"):
            return self.renamed.setdefault(symbol.name, f"_{symbol.name}")
        return super().name(symbol)

    def tools(self) -> str:
        """A function for each role of each tool, and the table of them."""
        functions, table = [], defaultdict[str, list[str]](list)

        def finish(role: str, tool: ir.Tool, *parameters: str) -> None:
            name, body = f"_{role}_{tool.name}", self.take_body().replace("\n", "\n    ")
            functions.append(f"def {name}({', '.join(['data', *parameters])}):\n    {body}\n")
            table[role].append(f"{tool.name!r}: {name}")

        for tool in (*self.family.actions, *self.family.probes):
            self.unpack("_loops", "loop", tool.arguments)
            self.write(f"return [{', '.join(map(self.bounds, tool.arguments))}]", tool)
            finish("bounds", tool, "_loops")
            self.fits(tool)
            finish("fits", tool, "_loops", "_arguments")
        for probe in self.family.probes:
            arguments = self.names(argument.symbol for argument in probe.arguments)
            self.unpack("_state", "state", probe.body)
            self.block(probe.body)
            self.write("return None")
            finish("probe", probe, "_state", "shown", *arguments)
            cost = f"charge({self.text(probe.cost)})" if probe.cost else "0"
            self.write(f"return {cost}", probe.cost)
            finish("cost", probe, *arguments)
            self.write(f"return {self.text(probe.limit) if probe.limit else None}", probe.limit)
            finish("limit", probe)
        roles = "".join(f"    {role!r}: {{{', '.join(row)}}},\n" for role, row in table.items())
        return "\n\n".join([*functions, f"TOOLS = {{\n{roles}}}\n"])

    def unpack(self, source: str, kind: ir.Kind, reader: object) -> None:
        for name, symbol in sorted((s.name, s) for s in ir.mentions(reader) if s.kind == kind):
            self.write(f"{self.name(symbol)} = {source}[{name!r}]")

    def fits(self, tool: ir.Tool) -> None:
        """Whether each cell of each argument is within its bounds, with no tolerance."""
        for k, argument in enumerate(tool.arguments):
            members, cell = argument.symbol.type.set, f"_arguments[{k}]"
            if not members and not argument.bounds:
                continue
            self.unpack("_loops", "loop", argument)  # again, as an earlier index may hide one
            with ExitStack() as loops:
                for depth, index in enumerate(argument.indexes):
                    row, cell = cell, f"_item{depth}"
                    header = f"for {cell} in {row}:"
                    if index in ir.mentions(argument.bounds):
                        pairs = f"zip({self.name(index.over)}, {row})"
                        header = f"for {self.name(index)}, {cell} in {pairs}:"
                    loops.enter_context(self.indented(header))
                test = f" <= {cell} <= ".join(self.text(bound, SUM) for bound in argument.bounds)
                test = f"{cell} not in {self.name(members)}" if members else f"not {test}"
                with self.indented(f"if {test}:", tool):
                    self.write("return False")
        self.write("return True")

    def state(self) -> str:
        """With copies of the visible arrays, since play goes on to update its own in place."""

        def copied(array: str, rank: int) -> str:
            if rank < 2:
                return array + "[:]" * rank
            return f"[{copied('_row', rank - 1)} for _row in {array}]"

        return _dict_of(
            (s.name, copied(self.name(s), len(s.axes) * s.visible))
            for s in self.family.declared("state", "total")
        )

    def message(self, text: ir.Text) -> str:
        fields = {
            ref.symbol.name: f"({ref.type.name!r}, {self.text(ref)})"
            for ref in ir.find(text, ir.Ref)
        }
        return f"Message({template(text)!r}, {_dict_of(fields.items())})"

    def block(self, block: ir.Block) -> None:
        super().block(self.deferred.removed_from(block))

    def statement(self, statement: ir.Statement) -> None:
        match statement:
            case ir.Loop():
                outer = self.loops
                self.loops = (
                    [*outer, statement.over] if isinstance(statement.over, ir.Symbol) else outer
                )
                super().statement(statement)
                self.loops = outer
            case ir.Stop():
                self.write("raise Stop", statement)
            case ir.Require():
                with self.indented(f"if not {self.text(statement.test, NOT)}:", statement):
                    self.write(f"raise Refusal({self.message(statement.message)})", statement)
            case ir.Say():
                self.write(f"shown.append({self.message(statement.message)})", statement)
            case ir.Reveal(target=target):
                cell = f"({tuple_of(map(self.text, target.indices))}, {self.text(target)})"
                cells = f"[{cell} {self.clauses(statement.clauses)}".rstrip() + "]"
                axes = tuple(axis.name for axis in target.symbol.axes)
                what = f"{target.symbol.name!r}, {target.type.name!r}, {axes!r}"
                self.write(f"shown.append(Revealed({what}, {cells}))", statement)
            case ir.Decision():
                self.decision(statement)
            case _:
                super().statement(statement)

    def decision(self, decision: ir.Decision) -> None:
        with self.indented("def _default():"):
            for define in self.deferred[id(decision)]:
                self.statement(define)
            for default in decision.defaults:
                values = ", ".join(map(self.nested, default.values))
                move = f"return {default.action!r}, [{values}], {default.span.line}"
                if default.test:
                    with self.indented(f"if {self.text(default.test)}:", default):
                        self.write(move, default)
                else:
                    self.write(move, default)
        offered = tuple(action.name for action in decision.actions)
        loops = _dict_of((loop.name, self.name(loop)) for loop in self.loops)
        point = f"Decision({offered!r}, {loops}, {self.state()}, _default)"
        self.write(f"_action, _arguments = yield {point}", decision)
        for k, action in enumerate(decision.actions):
            with self.indented(f"{'el' * (k > 0)}if _action == {action.name!r}:", action):
                if action.arguments:
                    names = self.names(argument.symbol for argument in action.arguments)
                    self.write(f"{tuple_of(names)} = _arguments")
                self.block(action.body)
