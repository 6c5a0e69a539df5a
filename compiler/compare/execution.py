"""Runs `play` and the probes on terms, and records facts that fix all that a player can observe.

Two versions with the same facts behave alike. Locals are substituted and branches are merged, so
the facts do not show how the statements were arranged. A decision only brings in unknowns. A loop
is summed up where its rounds are independent; otherwise its variables become unknowns, and the
facts say how they start and how one round changes them, which is a proof by induction.
"""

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
    written_by,
)
from vhd.compiler.compare.terms import Term
from vhd.compiler.passes.default_lets import deferred_lets

Facts = dict[tuple[Subject, Hashable], Term]
Variable = ir.Symbol | Subject


@define
class _Scope:
    """All of play, or one round of a loop."""

    name: Hashable
    carried: Sequence[Variable] = ()
    brought: dict[Variable, Term] = field(factory=dict)  # each total, as the loop found it
    facts: Facts = field(factory=dict)
    faults: dict[tuple[Term, Term], Term] = field(factory=dict)
    loops: Counter[Hashable] = field(factory=Counter)


def facts_of(family: ir.Family, pairing: Pairing, algebra: Algebra) -> Facts:
    facts = _Execution(family, pairing, algebra).play()
    for probe in family.probes:
        facts |= _Execution(family, pairing, algebra).probe(probe)
    return facts


class _Execution(Evaluator):
    def __init__(self, family: ir.Family, pairing: Pairing, algebra: Algebra) -> None:
        super().__init__(algebra, pairing.keys)
        self.family, self.pairing = family, pairing
        self.live = algebra.one  # whether the round gets to this point
        self.scope = _Scope("play")
        self.unsummable: set[int] = set()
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
        self.scope = _Scope(("probe", self.pairing.tool(probe)))
        self.block(probe.body)
        self.observe("stop", self.call)
        return self.closed()

    def closed(self) -> Facts:
        for where, reached in self.scope.faults.items():
            self.record(FAULT, where, reached)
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
                    if not self.summed(statement):
                        self.induct(statement)
                case ir.Break():
                    self.observe("break", self.scope.carried)
                    self.live = self.algebra.zero
                case ir.Stop():
                    self.observe("stop", [*self.final, *self.call])
                    self.live = self.algebra.zero
                case _:
                    with self.step():
                        self.simple(statement)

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
        shown = written_by(reveal, self.pairing)[0]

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
            if not isinstance(key, ir.Symbol):
                values[key] = a.choose(test, first[key], second[key])
            elif key.kind in ("state", "total", "var"):
                values[key] = self.choose(test, first[key], second[key], key.type)
        self.live, self.values = a.add(first_live, self.live), values

    def decide(self, decision: ir.Decision) -> None:
        a, name = self.algebra, self.pairing.decision(decision)
        actions = sorted(decision.actions, key=self.pairing.tool)
        self.observe(("decision", name), [*self.probed, *self.call])
        for action in actions:
            self.record(CONTROL, ("offers", name, self.pairing.tool(action)), a.one)
            for argument in action.arguments:
                subject = Subject("bounds", self.keys[argument.symbol])
                for k, bound in enumerate(argument.bounds):
                    for part, term in enumerate(self.meaning(argument.indexes, bound)):
                        self.record(subject, (k, part), term)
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

    @contextmanager
    def round(self, scope: _Scope) -> Iterator[None]:
        outer = self.scope, self.live, self.values
        self.scope, self.live, self.values = scope, self.algebra.one, dict(self.values)
        yield
        self.scope, self.live, self.values = outer

    def changed_by(self, loop: ir.Loop) -> list[Variable]:
        variables = [*self.written(loop.body), *(self.call if ir.find(loop, ir.Decision) else ())]
        return [variable for variable in dict.fromkeys(variables) if variable in self.values]

    def summed(self, loop: ir.Loop) -> bool:
        """Does a loop at one stroke, if each round only adds, or keeps to cells of its own."""
        a, over = self.algebra, loop.over
        if not isinstance(over, ir.Symbol) or id(loop) in self.unsummable:
            return False
        if ir.exits(loop.body) or ir.find(loop, ir.Decision):
            return False
        scope, members, variables = _Scope(None), self.keys[over.over], self.changed_by(loop)
        axes = {variable: _own_axis(variable, loop) for variable in variables}
        so_far = a.fresh()
        starts = {v: self.start(v, axes[v], so_far) for v in variables}
        with self.collecting() as faults, self.for_each(over) as index, self.round(scope):
            self.values.update([(REFUSED, a.zero), (REASON, a.zero), *starts.items()])
            self.block(loop.body)
            steps = {v: a.subtract(self.values[v], starts[v]) for v in variables}
            for (fault, _), reached in scope.faults.items():
                self.fail(fault, reached)
        used = [*steps.values(), *faults, *faults.values()]
        # Between a refusal and a fault, the round in which each comes would decide.
        if scope.loops or any(so_far.atom in t.free for t in used) or (faults and REFUSED in steps):
            self.unsummable.add(id(loop))
            return False
        with self.step():
            self.faults |= faults
        if REFUSED in steps:
            refuses, reason = steps.pop(REFUSED), steps.pop(REASON)
            first = a.multiply(a.not_(self.values[REFUSED]), a.some(index, members, refuses))
            reason = a.multiply(first, a.bind("first", members, [index], [refuses, reason]))
            self.values[REFUSED] = a.add(self.values[REFUSED], first)
            self.values[REASON] = a.add(self.values[REASON], reason)
        for variable, step in steps.items():
            if (axis := axes[variable]) is None:
                step = a.total(index, members, step)
            else:
                step = a.substitute(step, {index.atom: a.slot(axis)})
            self.values[variable] = a.add(self.values[variable], step)
        return True

    def start(self, variable: Variable, own_axis: int | None, so_far: Term) -> Term:
        if variable in (REFUSED, REASON):
            return self.algebra.zero
        if own_axis is not None:
            return self.values[variable]
        rank = len(variable.axes) if isinstance(variable, ir.Symbol) else 0
        operands = [so_far, *map(self.algebra.slot, range(rank))]
        return self.algebra.atom("so far", self.subject(variable), operands)

    def induct(self, loop: ir.Loop) -> None:
        a, carried = self.algebra, self.changed_by(loop)
        decisions = [self.pairing.decision(each) for each in ir.find(loop, ir.Decision)]
        mark = min(decisions, default=None) or tuple(sorted(repr(self.subject(v)) for v in carried))
        self.scope.loops[mark] += 1
        name = self.scope.name, mark, self.scope.loops[mark]

        def unknowns(when: str) -> dict[Hashable, Term]:
            return {variable: self.at(when, name, variable) for variable in carried}

        self.observe(("enter", name), [variable for variable in carried if not _adds(variable)])
        if isinstance(loop.over, ir.Symbol):
            self.record(CONTROL, ("over", name), a.atom("members", self.keys[loop.over.over]))
            self.values[loop.over] = a.atom("round", name)
            if decisions:
                self.record(WORDS, ("label", name), a.atom("label", loop.over.name))
        else:
            with self.step():
                self.record(CONTROL, ("over", name), self.value(loop.over))
        head, after = unknowns("head"), unknowns("after")
        brought = {variable: self.values[variable] for variable in carried if _adds(variable)}
        with self.round(_Scope(name, carried, brought)):
            self.values |= head
            self.block(loop.body)
            self.observe("next", carried)
            facts = self.closed()
        self.scope.facts |= facts
        self.values |= after
        if ir.find(loop, ir.Stop):
            self.live = a.multiply(self.live, a.not_(a.atom("stopped", name, boolean=True)))

    def at(self, when: str, loop: Hashable, variable: Variable) -> Term:
        """A variable at the head of a round, or after the loop."""
        label = loop, self.subject(variable)
        if isinstance(variable, Subject):
            return self.unknown(when, label, ir.BOOL if variable == REFUSED else ir.INT)
        unknown = self.unknown(when, label, variable.type, len(variable.axes))
        return self.algebra.add(unknown, self.values[variable]) if _adds(variable) else unknown


def _adds(variable: Variable) -> bool:
    """A total's unknown is what the loop has added, so that additions may move across it."""
    return isinstance(variable, ir.Symbol) and variable.kind == "total"


def _own_axis(variable: Variable, loop: ir.Loop) -> int | None:
    """An axis on which every use of an array in the loop has the loop's variable."""
    uses = [ref for ref in ir.find(loop.body, ir.Ref) if ref.symbol is variable]
    for axis in range(len(uses[0].indices) if uses else 0):
        indices = (use.indices[axis] for use in uses)
        if all(isinstance(index, ir.Ref) and index.symbol is loop.over for index in indices):
            return axis
    return None
