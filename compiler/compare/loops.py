"""Completes the execution on terms with loops.

A loop is summed up where its rounds are independent. Otherwise its variables become unknowns, and
the facts say how they start and how one round changes them, which is a proof by induction.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from vhd.compiler import ir
from vhd.compiler.compare.algebra import Algebra
from vhd.compiler.compare.execution import Execution, Facts, Scope, Variable
from vhd.compiler.compare.pairing import Pairing
from vhd.compiler.compare.subjects import CONTROL, REASON, REFUSED, WORDS, Subject
from vhd.compiler.compare.terms import Term


def facts_of(family: ir.Family, pairing: Pairing, algebra: Algebra) -> Facts:
    facts = _Looping(family, pairing, algebra).play()
    for probe in family.probes:
        facts |= _Looping(family, pairing, algebra).probe(probe)
    return facts


class _Looping(Execution):
    def __init__(self, family: ir.Family, pairing: Pairing, algebra: Algebra) -> None:
        super().__init__(family, pairing, algebra)
        self.unsummable: set[int] = set()

    def loop(self, loop: ir.Loop) -> None:
        if not self.summed(loop):
            self.induct(loop)

    @contextmanager
    def round(self, scope: Scope) -> Iterator[None]:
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
        scope, members, variables = Scope(None), self.keys[over.over], self.changed_by(loop)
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
            given = a.bind("first", members, [index], [refuses, reason])
            for atom in reason.atoms:  # where every round has the same message, no order counts
                message = a.polynomial({(atom,): 1})
                if index.atom not in atom.free and a.multiply(refuses, message) is reason:
                    given = message
            self.values[REFUSED] = a.add(self.values[REFUSED], first)
            self.values[REASON] = a.add(self.values[REASON], a.multiply(first, given))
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
            self.values[loop.over] = self.unknown("round", name, loop.over)
            if decisions:
                self.record(WORDS, ("label", name), a.atom("label", loop.over.name))
        else:
            with self.step():
                self.record(CONTROL, ("over", name), self.value(loop.over))
        head, after = unknowns("head"), unknowns("after")
        brought = {variable: self.values[variable] for variable in carried if _adds(variable)}
        with self.round(Scope(name, carried, brought)):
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
            return self.algebra.atom(when, label, boolean=variable == REFUSED)
        unknown = self.unknown(when, label, variable)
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
