"""The routes by which each hidden value can reach the player.

A route runs through hidden values and locals, and ends at the first thing that the player sees.
The order of statements is ignored, so a route may be listed that no play takes, but none is missed.
"""

from collections import defaultdict, deque
from typing import Literal

from attrs import evolve, frozen

from vhd.compiler import ir
from vhd.compiler.errors import Span

RouteKind = Literal["probe", "reveal", "param", "state", "total", "say", "branch"]
EFFECTS: dict[type, str] = {
    ir.Stop: "whether the episode ends",
    ir.Decision: "which decision comes next",
    ir.Reveal: "what is revealed",
}


@frozen
class Route:
    kind: RouteKind
    shown: str  # the name that is seen, a `say`'s words, or the effect of a branch
    tool: str  # the probe or action whose block holds the end of the route, if any
    span: Span  # of the line that shows it
    through: tuple[ir.Symbol, ...] = ()  # the hidden values and locals on the way, in order
    exact: bool = False  # whether the hidden value itself is shown

    @property
    def key(self) -> tuple[str, str, str, bool]:
        """What names a route across versions of a spec: no place, local or wording."""
        return self.kind, "" if self.kind == "say" else self.shown, self.tool, self.exact

    def describe(self) -> str:
        what = "it" if self.exact else f"`{self.shown}`"
        verb = "is copied into" if self.exact else "affects"
        text = {
            "probe": f"the probe `{self.tool}` reveals {what}",
            "reveal": f"{f'the action `{self.tool}`' if self.tool else 'play'} reveals {what}",
            "say": f'it decides whether "{self.shown}" is said',
            "branch": f"it decides {self.shown}",
        }.get(self.kind, f"it {verb} the visible {self.kind} `{self.shown}`")
        carriers = [f"`{symbol.name}`" for symbol in self.through if symbol.name != self.shown]
        return f"{text}, through {', '.join(carriers)}" if carriers else text


def find_routes(family: ir.Family) -> dict[ir.Symbol, list[Route]]:
    """For each hidden param, state and total, as declared, its routes in source order."""
    graph = _Graph()
    for define in ir.find((family.drawn, family.initial, family.levels), ir.Define):
        graph.flow(define.value.cell, set(), define.symbol, define.span, "")
    for probe in family.probes:
        graph.block(probe.body, set(), probe.name, "probe")
    graph.block(family.play, set(), "", "reveal")
    return {symbol: graph.routes(symbol) for symbol in family.symbols if not symbol.visible}


def _break_tests(block: ir.Block) -> set[ir.Symbol]:
    """What decides whether the block leaves the loop around it."""
    found: set[ir.Symbol] = set()
    for statement in block:
        if ir.breaks((statement,)):
            if isinstance(statement, ir.If):
                found |= ir.mentions(tuple(arm.test for arm in statement.arms))
            found.update(*map(_break_tests, ir.bodies(statement)))
    return found


class _Graph:
    def __init__(self) -> None:
        self.feeds: dict[ir.Symbol, list[ir.Symbol]] = defaultdict(list)
        self.ends: dict[ir.Symbol, list[Route]] = defaultdict(list)

    def end(self, sources: set[ir.Symbol], route: Route) -> None:
        for source in sources:
            self.ends[source].append(route)

    def flow(
        self, value: ir.Expr, guards: set[ir.Symbol], target: ir.Symbol, span: Span, tool: str
    ) -> None:
        sources = ir.mentions(value) | guards
        if target.visible and target.kind in ("param", "state", "total"):
            route = Route(target.kind, target.name, tool, span)
            if target.kind == "param" and isinstance(value, ir.Ref):
                self.end({value.symbol}, evolve(route, exact=True))
            self.end(sources, route)
        else:
            for source in sources:
                self.feeds[source].append(target)

    def block(self, block: ir.Block, guards: set[ir.Symbol], tool: str, reveal: RouteKind) -> None:
        for statement in block:
            span = statement.span
            if type(statement) in EFFECTS:
                self.end(guards, Route("branch", EFFECTS[type(statement)], tool, span))
            match statement:
                case ir.Define():
                    self.flow(statement.value.cell, set(), statement.symbol, span, tool)
                case ir.Update(target=target):
                    where = ir.mentions(target.indices) | guards
                    self.flow(statement.value, where, target.symbol, span, tool)
                case ir.Reveal(target=target):
                    route = Route(reveal, target.symbol.name, tool, span)
                    self.end({target.symbol}, evolve(route, exact=True))
                    self.end(ir.mentions((target.indices, statement.clauses)), route)
                case ir.Say(message=message):
                    self.end(guards, Route("say", message.written, tool, span))
                case ir.If():
                    tested = set(guards)
                    for arm in statement.arms:
                        tested |= ir.mentions(arm.test)
                        self.block(arm.body, tested, tool, reveal)
                    self.block(statement.otherwise, tested, tool, reveal)
                case ir.Loop():
                    self.block(statement.body, guards | _break_tests(statement.body), tool, reveal)
                case ir.Decision():
                    # The player has seen that this decision came, so its blocks tell no more.
                    for action in statement.actions:
                        self.block(action.body, set(), action.name, reveal)

    def routes(self, source: ir.Symbol) -> list[Route]:
        """Each end, by the shortest way to it."""
        ways: dict[ir.Symbol, tuple[ir.Symbol, ...]] = {source: ()}
        pending, found = deque([source]), dict[object, Route]()
        while pending:
            symbol = pending.popleft()
            for end in self.ends[symbol]:
                route = evolve(end, through=ways[symbol], exact=end.exact and symbol is source)
                found.setdefault((end.span, end.kind), route)
            for target in self.feeds[symbol]:
                if target not in ways:
                    ways[target] = (*ways[symbol], target)
                    pending.append(target)
        return sorted(found.values(), key=lambda route: (route.span, route.kind))
