"""An expression's meaning: its value, the cases in which it has none, and the draws it makes."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction

from vhd.compiler import ir
from vhd.compiler.compare.algebra import Algebra
from vhd.compiler.compare.calls import call, draw
from vhd.compiler.compare.pairing import Pairing
from vhd.compiler.compare.terms import Term

Clauses = Sequence[ir.Symbol | ir.Expr]
Faults = dict[Term, Term]  # a test that means failure, and when evaluation gets that far


class Evaluator:
    def __init__(self, pairing: Pairing, algebra: Algebra) -> None:
        self.pairing, self.algebra, self.keys = pairing, algebra, pairing.keys
        self.values: dict[Hashable, Term] = {}  # any other symbol stands for itself
        self.faults: Faults = {}
        self.stream = algebra.zero  # how far the random stream has been read
        self.filling: ir.Symbol | None = None

    def unknown(self, operator: str, label: Hashable, like: ir.Symbol) -> Term:
        """Any value that a symbol can have."""
        a, kind, least = self.algebra, like.type, self.pairing.least_values.get(like)
        term = a.atom(operator, label, map(a.slot, range(len(like.axes))), kind == ir.BOOL)
        ends = (
            self.ends(kind.set) if kind.set else (None if least is None else a.number(least), None)
        )
        a.declare(term.atom, None if kind == ir.REAL else ends)
        return term

    def named(self, symbol: ir.Symbol) -> Term:
        return self.unknown(symbol.kind, self.keys.get(symbol, symbol.name), symbol)

    def ends(self, members: ir.Symbol) -> tuple[Term, Term]:
        """A set's first and last member."""
        a = self.algebra
        size = a.number(len(members.members)) if members.members else a.size(self.keys[members])
        return (a.one, size) if members.ordered else (a.zero, a.subtract(size, a.one))

    def fail(self, test: Term, reached: Term | None = None) -> None:
        a, reached = self.algebra, reached or self.algebra.one
        if test is not a.zero and reached is not a.zero:
            self.faults[test] = a.either(self.faults.get(test, a.zero), reached)

    @contextmanager
    def collecting(self) -> Iterator[Faults]:
        outer = self.faults
        self.faults = {}
        yield self.faults
        self.faults = outer

    @contextmanager
    def only_if(self, test: Term) -> Iterator[None]:
        """For what is evaluated lazily."""
        before = self.stream
        with self.collecting() as faults:
            yield
        for fault, reached in faults.items():
            self.fail(fault, self.algebra.multiply(test, reached))
        self.stream = self.algebra.choose(test, self.stream, before)

    @contextmanager
    def for_each(self, symbol: ir.Symbol) -> Iterator[Term]:
        a, members = self.algebra, self.keys[symbol.over]
        index = self.values[symbol] = a.fresh()
        with self.collecting() as faults:
            yield index
        for fault, reached in faults.items():
            if index.atom in fault.free:
                self.fail(a.some(index, members, a.multiply(reached, fault)))
            else:
                self.fail(fault, a.some(index, members, reached))

    def array(self, indexes: Sequence[ir.Symbol], cell: ir.Expr, axis: int = 0) -> Term:
        if not indexes:
            return self.value(cell)
        with self.for_each(indexes[0]) as index:
            inner = self.array(indexes[1:], cell, axis + 1)
        return self.algebra.substitute(inner, {index.atom: self.algebra.slot(axis)})

    def value(self, node: ir.Expr) -> Term:
        a = self.algebra
        match node:
            case ir.Const(value=value):
                return a.number(Fraction(repr(value)) if isinstance(value, float) else int(value))
            case ir.Ref(symbol=symbol):
                indices = [self.value(index) for index in node.indices]
                if symbol is self.filling:
                    here = map(a.slot, range(len(indices)))
                    self.fail(a.atom("not yet drawn", None, [*indices, *here], boolean=True))
                return a.cell(self.values.get(symbol) or self.named(symbol), indices)
            case ir.SetFact(fact=fact, set=members):
                first, last = self.ends(members)
                return {"len": a.size(self.keys[members]), "first": first, "last": last}[fact]
            case ir.Call():
                return call(a, node, [self.value(operand) for operand in node.operands], self.fail)
            case ir.Within():
                assert node.type.set
                index = self.value(node.operand)
                self.fail(a.nonpositive(index))
                beyond = a.subtract(index, a.size(self.keys[node.type.set]))
                self.fail(a.not_(a.nonpositive(beyond)))
                return index
            case ir.Logic():
                return self._logic(node)
            case ir.Conditional():
                return self._conditional(node)
            case ir.Entry():
                return self._entry(node)
            case ir.Bind():
                self.values[node.symbol] = self.value(node.value)
                return self.value(node.body)
            case ir.Reduce():
                return self._in_order(node) if ir.find(node, ir.Draw) else self._reduce(node)
        assert isinstance(node, ir.Draw)
        operands = [self.value(operand) for operand in node.operands]
        if node.weights:
            cell, indexes = node.weights.cell, node.weights.indexes
            operands.append(self._in_order(ir.Reduce(node.span, ir.REAL, "weights", indexes, cell)))
        among = self.keys[node.type.set] if node.type.set else None
        drawn, self.stream = draw(a, node, among, operands, self.stream, self.fail)
        return drawn

    def _logic(self, node: ir.Logic) -> Term:
        a = self.algebra
        undecided = a.one
        for operand in node.operands:
            with self.only_if(undecided):
                test = self.value(operand)
            undecided = a.multiply(undecided, test if node.operator == "and" else a.not_(test))
        return undecided if node.operator == "and" else a.not_(undecided)

    def _conditional(self, node: ir.Conditional) -> Term:
        a, test = self.algebra, self.value(node.test)
        before = self.stream
        with self.only_if(test):
            then = self.value(node.then)
        after_then, self.stream = self.stream, before
        with self.only_if(a.not_(test)):
            otherwise = self.value(node.otherwise)
        self.stream = a.subtract(a.add(self.stream, after_then), before)
        return a.choose(test, then, otherwise)

    def _entry(self, node: ir.Entry) -> Term:
        a, members, index = self.algebra, node.index.over, self.values[node.index]
        if not members.members:
            self.fail(
                a.not_(a.is_zero(a.add(a.size(self.keys[members]), a.number(-len(node.items)))))
            )
        if all(isinstance(item, ir.Const) for item in node.items):
            items = tuple(self.value(item).constant for item in node.items)
            return a.atom("table", items, [index], boolean=node.type == ir.BOOL)
        chosen = []
        for member, item in enumerate(node.items, members.ordered):
            with self.only_if(here := a.is_zero(a.subtract(index, a.number(member)))):
                chosen.append(a.multiply(here, self.value(item)))
        return a.add(*chosen)

    def total(self, clauses: Clauses, body: Callable[[], Term]) -> Term:
        if not clauses:
            return body()
        first, rest = clauses[0], clauses[1:]
        if isinstance(first, ir.Symbol):
            with self.for_each(first) as index:
                return self.algebra.total(index, self.keys[first.over], self.total(rest, body))
        with self.only_if(test := self.value(first)):
            return self.algebra.multiply(test, self.total(rest, body))

    def items(self, clauses: Clauses, body: Callable[[], Term]) -> tuple[Term, Term]:
        """Whether a generator keeps an item, and the item, with its indexes left in `values`."""
        if not clauses:
            return self.algebra.one, body()
        first, rest = clauses[0], clauses[1:]
        if isinstance(first, ir.Symbol):
            with self.for_each(first):
                return self.items(rest, body)
        with self.only_if(test := self.value(first)):
            kept, item = self.items(rest, body)
        return self.algebra.multiply(test, kept), self.algebra.multiply(test, item)

    def bind(self, operator: str, label: Hashable, clauses: Clauses, *parts: Term) -> Term:
        indexes = [clause for clause in clauses if isinstance(clause, ir.Symbol)]
        sets = tuple(self.keys[index.over] for index in indexes)
        variables = [self.values[index] for index in indexes]
        return self.algebra.bind(operator, (label, sets), variables, parts)

    def _reduce(self, node: ir.Reduce) -> Term:
        a, name = self.algebra, node.function
        if name == "sum":
            return self.total(node.clauses, lambda: self.value(node.body))
        if name in ("any", "all"):
            return self._quantified(node)
        sign = -1 if name.endswith("max") else 1
        kept, item = self.items(node.clauses, lambda: a.scale(self.value(node.body), sign))
        if name.startswith("arg"):
            best = self.bind("argmin", node.body.type == ir.REAL, node.clauses, kept, item)
        else:
            best = a.scale(self.bind("least", None, node.clauses, kept, item), sign)
        for clause in reversed(node.clauses):
            if isinstance(clause, ir.Symbol):
                kept = a.some(self.values[clause], self.keys[clause.over], kept)
        if node.default:
            return a.choose(kept, best, self.value(node.default))
        self.fail(a.not_(kept))
        return best

    def _quantified(self, node: ir.Reduce) -> Term:
        a = self.algebra

        def settles() -> Term:
            test = self.value(node.body)
            return test if node.function == "any" else a.not_(test)

        with self.collecting() as faults:
            none = a.nonpositive(self.total(node.clauses, settles))
        if faults:  # it stops at the item that settles it, so whether it fails hangs on the order
            self._in_order(node)
        return a.not_(none) if node.function == "any" else none

    def _in_order(self, node: ir.Reduce) -> Term:
        """A generator whose order matters, clause by clause, with all that each step does."""
        a, before = self.algebra, self.stream
        variables, parts, shape = [], [], list[Hashable]()
        for step in (*node.clauses, node.body, *filter(None, [node.default])):
            if isinstance(step, ir.Symbol):
                variables.append(index := a.fresh())
                self.values[step] = index
                shape.append(self.keys[step.over])
                continue
            variables.append(position := a.fresh())
            self.stream = position
            with self.collecting() as faults:
                parts += [self.value(step), self.stream, self.summary(faults)]
            shape.append(step.type == ir.REAL)
        run = a.bind(
            "generator", (node.function, tuple(shape), bool(node.default)), variables, parts
        )
        self.stream = a.atom("stream", None, [run, before]) if ir.find(node, ir.Draw) else before
        result = a.atom("result", None, [run, before], boolean=node.type == ir.BOOL)
        self.fail(a.atom("fails", None, [result], boolean=True))
        return result

    def summary(self, faults: Faults) -> Term:
        """One term that is the same exactly when the faults are."""
        a = self.algebra
        return a.add(*(a.atom("fault", None, pair) for pair in faults.items()))

    def meaning(self, indexes: Sequence[ir.Symbol], cell: ir.Expr) -> tuple[Term, Term, Term]:
        """The value, draws and faults of one cell of a declaration."""
        self.stream = self.algebra.zero
        self.values.update((index, self.algebra.slot(k)) for k, index in enumerate(indexes))
        with self.collecting() as faults:
            return self.value(cell), self.stream, self.summary(faults)
