"""Lists a version's statements, each with a meaning of its own, to find which ones were edited.

State is not substituted here, so an edit shows in one line, and not in all that come after it.
Nothing is proved from a listing.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from attrs import define

from vhd.compiler import ir
from vhd.compiler.compare.algebra import Algebra
from vhd.compiler.compare.expressions import Evaluator
from vhd.compiler.compare.pairing import Pairing
from vhd.compiler.compare.subjects import CONTROL, Subject, written_by
from vhd.compiler.compare.terms import Term


class Condition(NamedTuple):
    arm: ir.Arm
    holds: bool  # false in the arms after it
    term: Term


@define(eq=False)
class Line:
    node: ir.Node
    role: str
    target: Hashable  # what it acts on, by key
    form: tuple[Term, ...]
    words: Hashable
    tool: ir.Tool | None
    loops: tuple[ir.Loop, ...]
    context: tuple[Hashable, ...]  # the tool and the loops around it, by key
    conditions: tuple[Condition, ...]
    guard: Term
    reads: set[ir.Symbol]
    writes: ir.Symbol | None
    subjects: set[Subject]  # those that it sets, itself or as a local that others read
    can_fail: bool
    cells: Term  # of a `reveal`: whether it shows the cell at the slots


def list_lines(family: ir.Family, pairing: Pairing, algebra: Algebra) -> list[Line]:
    lister = _Lister(pairing, algebra)
    for define_ in family.initial:
        lister.statement(define_)
    for probe in family.probes:
        lister.tool(probe)
    lister.block(family.play)
    lines = lister.lines
    while True:
        known = sum(len(line.subjects) for line in lines)
        read: dict[ir.Symbol, set[Subject]] = {}
        for line in reversed(lines):
            if line.writes and line.writes.kind in ("let", "var"):
                line.subjects |= read.get(line.writes, set())
            for symbol in line.reads:
                read.setdefault(symbol, set()).update(line.subjects)
        for line in lines:  # a `var` may be read before it is updated
            if line.writes and line.writes.kind == "var":
                line.subjects |= read.get(line.writes, set())
        if known == sum(len(line.subjects) for line in lines):
            return lines


def _lets(family: ir.Family) -> Counter[Hashable]:
    defines = ir.find((family.probes, family.play), ir.Define)
    return Counter((d.symbol.name, len(d.symbol.axes)) for d in defines if d.symbol.kind == "let")


class _Lister(Evaluator):
    def __init__(self, pairing: Pairing, algebra: Algebra) -> None:
        super().__init__(pairing, algebra)
        old, new = _lets(pairing.old), _lets(pairing.new)
        self.kept_lets = {name for name in old if old[name] == new[name]}
        self.lines: list[Line] = []
        self.owner: ir.Tool | None = None
        self.loops: tuple[ir.Loop, ...] = ()
        self.conditions: tuple[Condition, ...] = ()

    def add(
        self,
        node: ir.Node,
        role: str,
        target: Hashable,
        form: Sequence[Term],
        reads: object,
        subjects: Sequence[ir.Symbol | Subject],
    ) -> None:
        written = [each for each in subjects if isinstance(each, ir.Symbol)]
        stored = [Subject("value", self.keys[s]) for s in written if s.kind in ("state", "total")]
        text = node.message if isinstance(node, ir.Require | ir.Say) else None
        words: Hashable = None
        if text:
            words = self.pairing.words(text), tuple(map(self.value, ir.find(text, ir.Ref)))
        elif isinstance(node, ir.Reveal) and node.target.symbol.kind in ("let", "var", "loop"):
            words = node.target.symbol.name
        elif isinstance(node, ir.Loop) and isinstance(node.over, ir.Symbol):
            words = node.over.name if ir.find(node, ir.Decision) else None
        context = (self.owner and self.pairing.tool(self.owner), *map(self.over, self.loops))
        tests = tuple(condition.arm.test for condition in self.conditions)
        line = Line(
            node=node,
            role=role,
            target=target,
            form=(*form, self.summary(self.faults)),
            words=words,
            tool=self.owner,
            loops=self.loops,
            context=context,
            conditions=self.conditions,
            guard=self.algebra.multiply(*(condition.term for condition in self.conditions)),
            reads=ir.mentions((reads, tests)),
            writes=written[0] if written else None,
            subjects={*stored, *(each for each in subjects if isinstance(each, Subject))},
            can_fail=bool(self.faults),
            cells=self.cells(node) if isinstance(node, ir.Reveal) else self.algebra.one,
        )
        self.lines.append(line)
        self.faults = {}

    def cells(self, reveal: ir.Reveal) -> Term:
        a, indices = self.algebra, reveal.target.indices
        for axis, index in enumerate(indices):
            if isinstance(index, ir.Ref) and index.symbol.kind == "index":
                self.values[index.symbol] = a.slot(axis)
        filters = (self.value(each) for each in reveal.clauses if isinstance(each, ir.Expr))
        return a.multiply(a.same_cell([self.value(index) for index in indices]), *filters)

    def over(self, loop: ir.Loop) -> Hashable:
        return self.keys[loop.over.over] if isinstance(loop.over, ir.Symbol) else None

    def block(self, block: ir.Block) -> None:
        for statement in block:
            self.statement(statement)

    def statement(self, node: ir.Statement) -> None:
        a, written = self.algebra, written_by(node, self.pairing)
        match node:
            case ir.Define(symbol=symbol, value=value):
                form = self.array(value.indexes, value.cell)
                role = "start" if symbol.kind != "let" else "let"
                if role == "let" and (symbol.name, len(symbol.axes)) not in self.kept_lets:
                    role, self.values[symbol] = "inlined", form
                self.add(node, role, self.keys.get(symbol, symbol.name), [form], value, [symbol])
            case ir.Update(target=target):
                step = a.scale(self.value(node.value), -1 if node.operator == "-=" else 1)
                current = self.value(target)
                step = a.subtract(step, current) if node.operator == "=" else step
                reads = node.value, target.indices
                self.add(node, "update", self.keys[target.symbol], [current, step], reads, written)
            case ir.Require():
                self.add(node, "require", None, [self.value(node.test)], node.test, written)
            case ir.Say():
                told = [r for r in ir.find(node, ir.Ref) if r.symbol.kind != "param"]
                form = a.atom("said", self.pairing.saying(node), map(self.value, told))
                self.add(node, "say", None, [form], node, written)
            case ir.Reveal(target=target):
                shape = self.pairing.shape(target.symbol)
                form = self.total(node.clauses, lambda: a.atom("cell", shape, [self.value(target)]))
                self.add(node, "reveal", written[0], [form], node, written)
            case ir.Break() | ir.Stop():
                self.add(node, "exit", None, [a.atom(type(node).__name__)], (), [CONTROL])
            case ir.If():
                self.branch(node)
            case ir.Loop():
                self.loop(node)
            case ir.Decision():
                self.decision(node)

    def branch(self, node: ir.If) -> None:
        outer = passed = self.conditions
        for arm in node.arms:
            self.conditions, test = passed, self.value(arm.test)
            self.add(arm, "test", None, [], arm.test, [])
            self.conditions = (*passed, Condition(arm, True, test))
            self.block(arm.body)
            passed += (Condition(arm, False, self.algebra.not_(test)),)
        self.conditions = passed
        self.block(node.otherwise)
        self.conditions = outer

    def loop(self, node: ir.Loop) -> None:
        outer, first = self.loops, len(self.lines)
        if isinstance(node.over, ir.Symbol):
            depth = sum(self.over(loop) == self.over(node) for loop in outer)
            extent = self.unknown("round", (self.over(node), depth), node.over)
            self.values[node.over] = extent
        else:
            extent = self.value(node.over)
        decides = bool(ir.find(node, ir.Decision))
        self.add(node, "loop", decides, [extent], node.over, [CONTROL] * decides)
        self.loops += (node,)
        self.block(node.body)
        self.loops = outer
        if not decides:
            inside = self.lines[first + 1 :]
            self.lines[first].subjects.update(*(line.subjects for line in inside))

    def decision(self, node: ir.Decision) -> None:
        name, pairing = self.pairing.decision(node), self.pairing
        self.add(node, "decision", name, [], (), [CONTROL])
        for default in node.defaults:
            action = next(action for action in node.actions if action.name == default.action)
            given = (
                self.algebra.atom(
                    "given", self.keys[argument.symbol], [self.array(v.indexes, v.cell)]
                )
                for argument, v in zip(action.arguments, default.values)
            )
            move = self.algebra.atom("move", pairing.tool(action), [self.algebra.add(*given)])
            form = [move, self.value(default.test) if default.test else self.algebra.one]
            self.add(default, "default", name, form, default, [Subject("default", name)])
        for action in node.actions:
            self.add(
                action,
                "action",
                pairing.tool(action),
                [self.algebra.atom("in", name)],
                (),
                [CONTROL],
            )
            self.tool(action)

    def tool(self, tool: ir.Tool) -> None:
        self.owner = tool
        for argument in tool.arguments:
            key = self.keys[argument.symbol]
            form = [self.array(argument.indexes, bound) for bound in argument.bounds]
            self.add(argument, "bounds", key, form, (), [Subject("bounds", key)])
        self.block(tool.body)
        self.owner = None
