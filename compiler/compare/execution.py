"""Runs `play` and the probes on terms, and records facts that fix all that a player can observe.

Two versions with the same facts behave alike. Locals are substituted and branches are merged, so
the facts do not show how the statements were arranged. A decision only brings in unknowns.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager

from attrs import define, field

from vhd.compiler import ir
from vhd.compiler.compare.algebra import Algebra
from vhd.compiler.compare.expressions import Evaluator
from vhd.compiler.compare.pairing import Pairing
from vhd.compiler.compare.subjects import (
    CONTROL,
    FAULT,
    REASON,
    REFUSED,
    SAID,
    WORDS,
    Subject,
    shown_by,
    written_by,
)
from vhd.compiler.compare.terms import Term
from vhd.compiler.passes.default_lets import deferred_lets

Facts = dict[tuple[Subject, Hashable], Term]
Variable = ir.Symbol | Subject


@define
class Scope:
    """All of play, or one round of a loop."""

    name: Hashable
    carried: Sequence[Variable] = ()
    brought: dict[Variable, Term] = field(factory=dict)  # each total, as the loop found it
    facts: Facts = field(factory=dict)
    faults: dict[tuple[Term, Term], Term] = field(factory=dict)
    loops: Counter[Hashable] = field(factory=Counter)


class Execution(Evaluator, ABC):
    def __init__(self, family: ir.Family, pairing: Pairing, algebra: Algebra) -> None:
        super().__init__(pairing, algebra)
        self.family = family
        self.live = algebra.one  # whether the round gets to this point
        self.scope = Scope("play")
        self.deferred = deferred_lets(family.play)
        self.skipped = {id(let) for lets in self.deferred.values() for let in lets}
        # What the call in progress has done. A decision reports these, and clears them.
        everything = self.written((family.probes, family.play))
        reveals = [each for each in everything if isinstance(each, Subject)]
        self.call = list(dict.fromkeys([REFUSED, REASON, SAID, WORDS, CONTROL, *reveals]))
        self.values |= dict.fromkeys(self.call, algebra.zero)

    def written(self, part: object) -> list[Variable]:
        found = (written_by(s, self.pairing) for s in ir.find(part, ir.Statement))
        return list(dict.fromkeys(variable for variables in found for variable in variables))

    def subject(self, variable: Variable) -> Subject:
        return variable if isinstance(variable, Subject) else Subject("value", self.keys[variable])

    def record(self, subject: Subject, where: Hashable, term: Term) -> None:
        facts, key = self.scope.facts, (subject, (self.scope.name, where))
        facts[key] = self.algebra.add(facts.get(key, self.algebra.zero), term)

    def observe(self, where: Hashable, variables: Sequence[Variable]) -> None:
        self.record(CONTROL, ("reached", where), self.live)
        for variable in variables:
            value = self.values[variable]
            if where in ("next", "break") and variable in self.scope.brought:
                value = self.algebra.subtract(value, self.scope.brought[variable])
            self.record(self.subject(variable), where, self.algebra.multiply(self.live, value))

    def exposed(self, readers: Sequence[object]) -> list[ir.Symbol]:
        """The state that is seen, or that these parts of the two versions read."""
        read = {self.keys.get(symbol) for symbol in ir.mentions(tuple(readers))}
        hidden = {
            self.keys[s] for pair in self.pairing.symbols.pairs for s in pair if not s.visible
        }
        stored = self.family.declared("state", "total")
        return [s for s in stored if self.keys[s] in read or self.keys[s] not in hidden]

    def play(self) -> Facts:
        versions = self.pairing.old, self.pairing.new
        self.probed = self.exposed([family.probes for family in versions])
        self.final = self.exposed([family.objective for family in versions])
        self.values |= dict.fromkeys(self.family.declared("total"), self.algebra.zero)
        self.block((*self.family.initial, *self.family.play))
        self.observe("stop", [*self.final, *self.call])
        return self.closed()

    def probe(self, probe: ir.Tool) -> Facts:
        self.scope = Scope(("probe", self.pairing.tool(probe)))
        self.bounds(probe)
        self.block(probe.body)
        self.observe("stop", self.call)
        return self.closed()

    def bounds(self, tool: ir.Tool) -> None:
        for argument in tool.arguments:
            subject = Subject("bounds", self.keys[argument.symbol])
            for k, bound in enumerate(argument.bounds):
                for part, term in enumerate(self.meaning(argument.indexes, bound)):
                    self.record(subject, (k, part), term)

    def closed(self) -> Facts:
        for (fault, call), reached in self.scope.faults.items():
            self.record(FAULT, call, self.algebra.multiply(fault, reached))
        return self.scope.facts

    @contextmanager
    def step(self) -> Iterator[None]:
        """A fault counts if play gets there unrefused, and it belongs to the call in progress."""
        a, faults = self.algebra, self.scope.faults
        live, refused, call = self.live, self.values[REFUSED], self.values[CONTROL]
        with self.collecting() as found:
            yield
        for fault, reached in found.items():
            reached = a.multiply(reached, live, a.not_(refused))
            faults[fault, call] = a.either(faults.get((fault, call), a.zero), reached)

    def block(self, block: ir.Block) -> None:
        for statement in block:
            match statement:
                case ir.Define() if id(statement) in self.skipped:
                    pass
                case ir.If():
                    self.branch(statement.arms, statement.otherwise)
                case ir.Decision():
                    self.decide(statement)
                case ir.Loop():
                    self.loop(statement)
                case ir.Break():
                    self.observe("break", self.scope.carried)
                    self.live = self.algebra.zero
                case ir.Stop():
                    self.observe("stop", [*self.final, *self.call])
                    self.live = self.algebra.zero
                case _:
                    with self.step():
                        self.simple(statement)

    @abstractmethod
    def loop(self, loop: ir.Loop) -> None: ...

    def simple(self, statement: ir.Statement) -> None:
        a, values = self.algebra, self.values
        match statement:
            case ir.Define(value=value):
                values[statement.symbol] = self.array(value.indexes, value.cell)
            case ir.Update(target=target):
                indices = [self.value(index) for index in target.indices]
                step = a.scale(self.value(statement.value), -1 if statement.operator == "-=" else 1)
                if statement.operator == "=":
                    step = a.subtract(step, a.cell(values[target.symbol], indices))
                step = a.multiply(a.same_cell(indices), step)
                values[target.symbol] = a.add(values[target.symbol], step)
            case ir.Require():
                first = a.multiply(a.not_(values[REFUSED]), a.not_(self.value(statement.test)))
                values[REFUSED] = a.add(values[REFUSED], first)
                reason = a.multiply(first, self.message(statement.message))
                values[REASON] = a.add(values[REASON], reason)
            case ir.Say(message=text):
                told = [self.value(r) for r in ir.find(text, ir.Ref) if r.symbol.kind != "param"]
                values[SAID] = a.atom("said", self.pairing.saying(statement), [values[SAID], *told])
                values[WORDS] = a.add(values[WORDS], self.message(text))
            case ir.Reveal():
                self.reveal(statement)

    def message(self, text: ir.Text) -> Term:
        refs = ir.find(text, ir.Ref)
        label = self.pairing.words(text), tuple(self.pairing.type(ref.type) for ref in refs)
        return self.algebra.atom("message", label, map(self.value, refs))

    def reveal(self, reveal: ir.Reveal) -> None:
        a, values, symbol = self.algebra, self.values, reveal.target.symbol
        shown = shown_by(reveal, self.pairing)

        def cell() -> Term:
            parts = [*map(self.value, reveal.target.indices), self.value(reveal.target)]
            return a.atom("cell", self.pairing.shape(symbol), parts)

        # Cells are labelled, so only the order of two values under one label is seen.
        cells = self.total(reveal.clauses, cell)
        if symbol.kind == "param":
            values[shown] = a.add(values[shown], cells)
        else:
            values[shown] = a.atom("shown", None, [values[shown], cells])
        if symbol.kind in ("let", "var", "loop"):
            values[WORDS] = a.add(values[WORDS], a.atom("label", (shown, symbol.name)))

    def branch(self, arms: Sequence[ir.Arm], otherwise: ir.Block) -> None:
        if arms:
            with self.step():
                test = self.value(arms[0].test)
            self.fork(test, arms[0].body, lambda: self.branch(arms[1:], otherwise))
        else:
            self.block(otherwise)

    def fork(self, test: Term, then: ir.Block, otherwise: Callable[[], None]) -> None:
        a, live, values = self.algebra, self.live, self.values
        self.live, self.values = a.multiply(live, test), dict(values)
        self.block(then)
        first_live, first = self.live, self.values
        self.live, self.values = a.multiply(live, a.not_(test)), dict(values)
        otherwise()
        second = first if self.live is a.zero else self.values
        first = second if first_live is a.zero else first
        for key in values:
            if not isinstance(key, ir.Symbol) or key.kind in ("state", "total", "var"):
                values[key] = a.choose(test, first[key], second[key])
        self.live, self.values = a.add(first_live, self.live), values

    def decide(self, decision: ir.Decision) -> None:
        a, name = self.algebra, self.pairing.decision(decision)
        actions = sorted(decision.actions, key=self.pairing.tool)
        self.observe(("decision", name), [*self.probed, *self.call])
        for action in actions:
            self.record(CONTROL, ("offers", name, self.pairing.tool(action)), a.one)
            self.bounds(action)
        self.default(decision, Subject("default", name))
        self.values |= dict.fromkeys(self.call, a.zero)
        self.values[CONTROL] = a.atom("call", name)
        self.chosen(actions)

    def chosen(self, actions: Sequence[ir.Tool]) -> None:
        if actions[1:]:
            test = self.algebra.atom("chosen", self.pairing.tool(actions[0]), boolean=True)
            self.fork(test, actions[0].body, lambda: self.chosen(actions[1:]))
        else:
            self.block(actions[0].body)

    def default(self, decision: ir.Decision, subject: Subject) -> None:
        a, untaken = self.algebra, self.algebra.one
        with self.collecting() as faults:
            for let in self.deferred[id(decision)]:
                self.simple(let)
            for default in decision.defaults:
                action = next(each for each in decision.actions if each.name == default.action)
                with self.only_if(untaken):
                    test = self.value(default.test) if default.test else a.one
                taken, untaken = a.multiply(untaken, test), a.multiply(untaken, a.not_(test))
                self.record(subject, self.pairing.tool(action), taken)
                for argument, value in zip(action.arguments, default.values):
                    with self.only_if(taken):
                        given = a.multiply(taken, self.array(value.indexes, value.cell))
                    self.record(subject, self.keys[argument.symbol], given)
        self.record(subject, None, self.summary(faults))
