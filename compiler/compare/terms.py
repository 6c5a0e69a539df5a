"""Polynomials over opaque atoms, interned so that equal forms are the same object.

A truth value is a polynomial that is 0 or 1: `and` is a product, and `a if c else b` is
`b + c * (a - b)`. So one normal form serves arithmetic, logic and branches. Every rule here is an
identity, and past a size limit a product simply stays unexpanded.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import count
from zlib import crc32

from attrs import define

MAX_EXPANSION = 128
MAX_COEFFICIENT_BITS = 512
MAX_DEGREE = 64
MAX_WORK = 1_500_000  # monomials handled: some seconds' worth

Number = int | Fraction
# Orders operands, and so settles signs. It is a hash of the structure that is blind to variables'
# names, then one that is blind only to fresh ones: neither depends on which version came first.
Rank = tuple[int, int, int]


class TooLarge(Exception):
    """The normal form would take too long to build."""


@define(eq=False, repr=False)
class Atom:
    rank: Rank
    operator: str
    label: Hashable
    operands: tuple["Term", ...]
    boolean: bool
    bound: tuple["Atom", ...]  # the variables that it binds in its operands
    free: frozenset["Atom"]
    height: int  # of nested binders, which names bound variables whatever stands around them

    def __lt__(self, other: "Atom") -> bool:
        return self.rank < other.rank


Monomial = tuple[Atom, ...]


@define(eq=False, repr=False)
class Term:
    rank: Rank
    parts: dict[Monomial, Number]
    free: frozenset[Atom]
    height: int

    def __lt__(self, other: "Term") -> bool:
        return self.rank < other.rank

    @property
    def constant(self) -> Number | None:
        return None if any(self.parts) else self.parts.get((), 0)

    @property
    def atoms(self) -> set[Atom]:
        return {atom for monomial in self.parts for atom in monomial}

    @property
    def atom(self) -> Atom:
        """Of a term that is one atom."""
        ((atom,),) = self.parts
        return atom


class Terms:
    """Both versions of a spec are written in one of these, so `is` compares their terms."""

    def __init__(self) -> None:
        self._serials, self._work = count(), 0
        self._atoms: dict[Hashable, Atom] = {}
        self._terms: dict[Hashable, Term] = {}
        self._substituted: dict[Hashable, Term] = {}
        self.zero, self.one = self.number(0), self.number(1)

    @contextmanager
    def aside(self, work: int) -> Iterator[None]:
        """For an attempt that has its own limit, and whose work does not count."""
        before, self._work = self._work, MAX_WORK - work
        try:
            yield
        finally:
            self._work = before

    def polynomial(self, parts: Mapping[Monomial, Number]) -> Term:
        kept = {monomial: factor for monomial, factor in parts.items() if factor}
        key = frozenset(kept.items())
        self._work += len(kept) + 1
        if self._work > MAX_WORK:
            raise TooLarge
        if key not in self._terms:
            atoms = {atom for monomial in kept for atom in monomial}
            free = frozenset[Atom]().union(*(atom.free for atom in atoms))
            height = max((atom.height for atom in atoms), default=0)
            blind, named = (
                hash(frozenset((tuple(a.rank[k] for a in m), f) for m, f in kept.items()))
                for k in (0, 1)
            )
            rank = blind, named, next(self._serials)
            self._terms[key] = Term(rank, dict(sorted(kept.items())), free, height)
        return self._terms[key]

    def number(self, value: Number) -> Term:
        return self.polynomial({(): value})

    def atom(
        self,
        operator: str,
        label: Hashable = None,
        operands: Iterable[Term] = (),
        boolean: bool = False,
        bound: tuple[Atom, ...] = (),
    ) -> Term:
        operands = tuple(operands)
        key = operator, label, operands, boolean, bound
        if key not in self._atoms:
            free = frozenset[Atom]().union(*(term.free for term in operands)) - set(bound)
            height = max((term.height for term in operands), default=0) + bool(bound)
            labels = (None, None if isinstance(label, int) else label)
            blind, named = (
                hash((crc32(repr((operator, each)).encode()), *(t.rank[k] for t in operands)))
                for k, each in enumerate(labels if operator == "variable" else (label, label))
            )
            atom = self._atoms[key] = Atom((blind, named, next(self._serials)), *key, free, height)
            if operator == "variable":
                atom.free = frozenset([atom])
        return self.polynomial({(self._atoms[key],): 1})

    def fresh(self) -> Term:
        return self.atom("variable", next(self._serials))

    def slot(self, axis: int) -> Term:
        """An array is a term for its cell, in which these stand for the indexes."""
        return self.atom("variable", ("slot", axis))

    def add(self, *terms: Term) -> Term:
        parts: dict[Monomial, Number] = defaultdict(int)
        for term in terms:
            for monomial, factor in term.parts.items():
                parts[monomial] += factor
        return self.polynomial(parts)

    def scale(self, term: Term, by: Number) -> Term:
        return self.polynomial({monomial: by * factor for monomial, factor in term.parts.items()})

    def subtract(self, a: Term, b: Term) -> Term:
        return self.add(a, self.scale(b, -1))

    def multiply(self, *terms: Term) -> Term:
        product = self.one
        for term in terms:
            product = term if product is self.one else self._product(product, term)
        return product

    def _product(self, a: Term, b: Term) -> Term:
        if b is self.one:
            return a
        if a is self.zero or b is self.zero:
            return self.zero
        scales = a.constant is not None or b.constant is not None
        if (len(a.parts) * len(b.parts) > MAX_EXPANSION and not scales) or _huge(a) or _huge(b):
            return self.atom("product", None, sorted([a, b]))
        parts: dict[Monomial, Number] = defaultdict(int)
        for left, x in a.parts.items():
            for right, y in b.parts.items():
                more = (atom for atom in right if not (atom.boolean and atom in left))
                parts[tuple(sorted([*left, *more]))] += x * y
        return self.polynomial(parts)

    def not_(self, test: Term) -> Term:
        return self.subtract(self.one, test)

    def either(self, a: Term, b: Term) -> Term:
        return a if a is b else self.subtract(self.add(a, b), self.multiply(a, b))

    def choose(self, test: Term, then: Term, otherwise: Term) -> Term:
        return self.add(otherwise, self.multiply(test, self.subtract(then, otherwise)))

    def bind(
        self, operator: str, label: Hashable, variables: Sequence[Term], operands: Sequence[Term]
    ) -> Term:
        """An atom that binds fresh variables, in a form that does not depend on their names."""
        height = max(term.height for term in operands) + 1
        names = [self.atom("variable", ("bound", height, k)) for k in range(len(variables))]
        renamed = {variable.atom: name for variable, name in zip(variables, names)}
        closed = [self.substitute(term, renamed) for term in operands]
        return self.atom(operator, label, closed, bound=tuple(name.atom for name in names))

    def opened(
        self, atom: Atom, values: Mapping[Atom, Term] | None = None
    ) -> tuple[list[Term], list[Term]]:
        """Fresh variables for those that an atom binds, and its operands in terms of them."""
        variables = [self.fresh() for _ in atom.bound]
        values = {**(values or {}), **dict(zip(atom.bound, variables))}
        return variables, [self.substitute(term, values) for term in atom.operands]

    def substitute(self, term: Term, values: Mapping[Atom, Term]) -> Term:
        if term.free.isdisjoint(values):
            return term
        products = (
            self.multiply(self.number(factor), *(self._replaced(a, values) for a in monomial))
            for monomial, factor in term.parts.items()
        )
        return self.add(*products)

    def _replaced(self, atom: Atom, values: Mapping[Atom, Term]) -> Term:
        if atom in values:
            return values[atom]
        needed = {variable: value for variable, value in values.items() if variable in atom.free}
        if not needed:
            return self.polynomial({(atom,): 1})
        key = atom, frozenset(needed.items())
        if key not in self._substituted:
            self._substituted[key] = self.rebuild(atom, *self.opened(atom, needed))
        return self._substituted[key]

    def rebuild(self, atom: Atom, variables: list[Term], operands: list[Term]) -> Term:
        """The normal form of an atom's operator on other operands."""
        if atom.operator == "product":
            return self.multiply(*operands)
        if variables:
            return self.bind(atom.operator, atom.label, variables, operands)
        return self.atom(atom.operator, atom.label, operands, atom.boolean)

    def cell(self, array: Term, indices: Sequence[Term]) -> Term:
        return self.substitute(array, {self.slot(k).atom: at for k, at in enumerate(indices)})


def _huge(term: Term) -> bool:
    return any(
        len(monomial) > MAX_DEGREE
        or max(factor.numerator.bit_length(), factor.denominator.bit_length())
        > MAX_COEFFICIENT_BITS
        for monomial, factor in term.parts.items()
    )
