"""The rules in words. Like every text for the player, they are `str.format` templates.

No param's expression, default move or `admit` line is printed here.
"""

from collections.abc import Iterator, Set
from functools import partial

from attrs import evolve

from vhd.compiler import ir
from vhd.compiler.emit.printer import Printer, template
from vhd.compiler.emit.templates import render
from vhd.compiler.passes.default_lets import without_default_lets


def _outline(block: ir.Block, later: Set[ir.Symbol] = frozenset()) -> ir.Block:
    """The decisions, constraints and exits, with the steps of the same call that they rest on.

    `later` is what the rest of the call reads, after this block.
    """
    kept: ir.Block = ()
    for statement in reversed(block):
        match statement:
            case ir.Define(symbol=symbol):
                keep = symbol in (ir.mentions(kept) if symbol.kind == "let" else later)
            case ir.Update():
                keep = statement.target.symbol in later
            case ir.If() | ir.Loop() | ir.Decision():
                statement = _trimmed(ir.with_bodies(statement, partial(_outline, later=later)))
                keep = isinstance(statement, ir.Decision) or any(ir.bodies(statement))
            case _:
                keep = isinstance(statement, ir.Break | ir.Stop | ir.Require)
        if keep:
            kept = (statement, *kept)
            later = set() if ir.find(statement, ir.Decision) else later | ir.mentions(statement)
    return kept


def _trimmed(statement: ir.Statement) -> ir.Statement:
    """Without the last arms of an `if`, where nothing is left in them."""
    while isinstance(statement, ir.If) and statement.arms and not any(ir.bodies(statement)[-2:]):
        statement = evolve(statement, arms=statement.arms[:-1])
    return statement


def _indent(lines: Iterator[str]) -> list[str]:
    return [f"  {line}" for line in lines]


class Words(Printer):
    """In the spec's own words."""

    def __init__(self, family: ir.Family) -> None:
        super().__init__(family)
        self.play = without_default_lets(family.play)
        self._exits: list[str] = []  # what a `break` does, for each loop around this point

    def rules(self) -> str:
        return render(
            "rules.md",
            **self.outline(),
            initial=list(self.block(self.family.initial)),
            play=list(self.block(self.play)),
        )

    def brief(self) -> str:
        """What an agentic player is told up front: the goal, the constraints and the horizon."""
        constraints = list(self.block(_outline(self.play)))
        return render("brief.md", **self.outline(), constraints=constraints)

    def described(self, subject: ir.Family | ir.Symbol | ir.Tool) -> str:
        if isinstance(subject, ir.Symbol):
            return template(self.family.descriptions[subject])
        return template(subject.description)

    def goal(self) -> str:
        return self.text(self.family.objective)

    def tool_name(self, tool: ir.Tool) -> str:
        return tool.name

    def told(self, message: ir.Text) -> str:
        parts = (p if isinstance(p, str) else f"<{p.symbol.name}>" for p in message.parts)
        return template(ir.Text(message.span, tuple(parts)))

    def type_name(self, kind: ir.Type) -> str:
        return self.name(kind.set) if kind.set else kind.name

    def outline(self) -> dict[str, object]:
        family = self.family

        def declared(kind: ir.Kind) -> list[dict[str, object]]:
            return [
                {
                    "name": self.name(symbol) + self.shape(symbol),
                    "type": self.type_name(symbol.type),
                    "hidden": not symbol.visible,
                    "ordered": symbol.ordered,
                    "description": self.described(symbol),
                }
                for symbol in family.declared(kind)
            ]

        sense = "Maximize" if family.maximize else "Minimize"
        return {
            "description": self.described(family),
            "goal": f"{sense} {self.goal()}",
            "sets": declared("set"),
            "params": declared("param"),
            "state": declared("state"),
            "totals": declared("total"),
            "probes": [line for probe in family.probes for line in self.tool(probe)],
        }

    def shape(self, symbol: ir.Symbol) -> str:
        return f"[{', '.join(map(self.name, symbol.axes))}]" if symbol.axes else ""

    def each(self, symbol: ir.Symbol, indexes: tuple[ir.Symbol, ...], reader: object) -> str:
        name, read = self.name(symbol), ir.mentions(reader)
        axes = (f"{self.name(i)} in " * (i in read) + self.name(i.over) for i in indexes)
        return f"{name}[{', '.join(axes)}]" if indexes else name

    def argument(self, argument: ir.Argument) -> str:
        kind = argument.symbol.type
        what = f"a member of {self.type_name(kind)}" if kind.set else kind.name
        if argument.bounds:
            what += f" from {self.text(argument.bounds[0])} to {self.text(argument.bounds[1])}"
        return f"{self.each(argument.symbol, argument.indexes, argument.bounds)}: {what}"

    def tool(self, tool: ir.Tool) -> Iterator[str]:
        signature = f"{self.tool_name(tool)}({', '.join(map(self.argument, tool.arguments))})"
        yield f"- `{signature}` {self.described(tool)}".rstrip()
        if tool.cost:
            yield f"  - Each call worsens the objective by `{self.text(tool.cost)}`."
        if tool.limit:
            yield f"  - It may be called at most `{self.text(tool.limit)}` times."
        yield from _indent(self.block(tool.body))

    def block(self, block: ir.Block) -> Iterator[str]:
        for statement in block:
            match statement:
                case ir.If():
                    for k, arm in enumerate(statement.arms):
                        yield f"- {'Otherwise, if' if k else 'If'} `{self.text(arm.test)}`:"
                        yield from _indent(self.block(arm.body)) or ["  - Go on."]
                    if statement.otherwise:
                        yield "- Otherwise:"
                        yield from _indent(self.block(statement.otherwise))
                case ir.Loop(over=over):
                    if isinstance(over, ir.Symbol):
                        yield f"- For each `{self.name(over)}` in {self.name(over.over)}, in order:"
                        self._exits.append(
                            f"End the loop over `{self.name(over)}`, and go on after it."
                        )
                    else:
                        yield f"- Repeat `{self.text(over)}` times:"
                        self._exits.append("Stop repeating, and go on after the repeat.")
                    yield from _indent(self.block(statement.body))
                    self._exits.pop()
                case ir.Decision():
                    yield f"- You call{' one of' * bool(statement.actions[1:])}:"
                    for action in statement.actions:
                        yield from _indent(self.tool(action))
                case _:
                    yield f"- {self.sentence(statement)}"

    def sentence(self, statement: ir.Statement) -> str:
        match statement:
            case ir.Define(symbol=symbol, value=value):
                equation = f"`{self.each(symbol, value.indexes, value)} = {self.text(value.cell)}`"
                return f"{'Let' if symbol.kind == 'let' else 'Start with'} {equation}."
            case ir.Update():
                pattern = {
                    "=": "Set {0} to {1}.",
                    "+=": "Add {1} to {0}.",
                    "-=": "Take {1} from {0}.",
                }
                sides = (f"`{self.text(side)}`" for side in (statement.target, statement.value))
                return pattern[statement.operator].format(*sides)
            case ir.Require():
                return f"The call is refused unless `{self.text(statement.test)}`."
            case ir.Reveal():
                return f"You are shown `{self.cells(statement.target, statement.clauses)}`."
            case ir.Say():
                return f'You are told: "{self.told(statement.message)}"'
            case ir.Break():
                return self._exits[-1]
        return "The episode ends."
