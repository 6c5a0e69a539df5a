"""Normal forms for the operators that are not polynomial: comparisons, kinks, sums, division."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from itertools import permutations

from vhd.compiler.compare.terms import Atom, Number, Term, Terms
from vhd.compiler.support import numbers

MAX_SUMS_REORDERED = 3
MAX_MIN_OPERANDS = 16


Range = tuple[Term | None, Term | None]  # of a whole number; both ends are included


class Algebra(Terms):
    def __init__(self) -> None:
        super().__init__()
        self._ranges: dict[tuple[str, Hashable], Range | None] = {}

    def declare(self, unknown: Atom, within: Range | None) -> None:
        """None for a real. Only what both versions declare is kept."""
        key = unknown.operator, unknown.label
        other = self._ranges.setdefault(key, within)
        if other != within:
            self._ranges[key] = other and within and (None, None)

    def is_declared_whole(self, atom: Atom) -> bool:
        return bool(self._ranges.get((atom.operator, atom.label)))

    def at_most_zero(self, atom: Atom) -> list[Term]:
        """An atom's range, as terms that are never positive."""
        declared = self._ranges.get((atom.operator, atom.label)) or (None, None)
        low, high = (self.zero, self.one) if atom.boolean else declared
        if atom.operator == "sum" and self._is_a_count(*atom.operands):
            low = self.zero
        own = self.polynomial({(atom,): 1})
        return [self.subtract(a, b) for a, b in ((low, own), (own, high)) if a and b]

    def _is_a_count(self, term: Term) -> bool:
        from_zero = (self.polynomial({(a,): -1}) in self.at_most_zero(a) for a in term.atoms)
        return all(factor == 1 for factor in term.parts.values()) and all(from_zero)

    def size(self, members: Hashable) -> Term:
        return self.atom("len", members)

    def lower_bound(self, term: Term) -> Number | None:
        """What holds for any data: a set has a member, and a truth value is at least 0."""
        for monomial, factor in term.parts.items():
            if monomial and (
                factor < 0 or not all(a.boolean or a.operator == "len" for a in monomial)
            ):
                return None
        return sum(f for monomial, f in term.parts.items() if not any(a.boolean for a in monomial))

    def _decided(self, term: Term, test: Callable[[Number], bool]) -> Term | None:
        """`test(term)`, if the term is a constant or hangs on one truth value."""
        atoms = term.atoms
        if len(atoms) > 1 or not all(atom.boolean for atom in atoms):
            return None
        low, high = test(term.parts.get((), 0)), test(sum(term.parts.values()))
        return self.polynomial({tuple(atoms): high - low, (): int(low)} if atoms else {(): +low})

    def nonpositive(self, term: Term) -> Term:
        """Of an int."""
        if decided := self._decided(term, lambda value: value <= 0):
            return decided
        if (self.lower_bound(term) or 0) > 0:
            return self.zero
        if (self.lower_bound(self.not_(term)) or 0) > 0:
            return self.one
        varying = {monomial: int(factor) for monomial, factor in term.parts.items() if monomial}
        if next(iter(varying.values())) < 0:
            return self.not_(self.nonpositive(self.not_(term)))
        divisor = math.gcd(*varying.values())
        parts = {monomial: factor // divisor for monomial, factor in varying.items()}
        reduced = self.polynomial({**parts, (): -(-term.parts.get((), 0) // divisor)})
        return self.atom("nonpositive", None, [reduced], boolean=True)

    def nearly_nonpositive(self, term: Term) -> Term:
        """Of a real. Scaling it would scale the tolerance, so it is left as it is."""
        decided = self._decided(term, lambda value: value <= numbers.ABSOLUTE_TOLERANCE)
        return decided or self.atom("nearly nonpositive", None, [term], boolean=True)

    def is_zero(self, term: Term) -> Term:
        """Exactly, as for ints, members and divisors."""
        if decided := self._decided(term, lambda value: value == 0):
            return decided
        if (self.lower_bound(term) or 0) > 0:
            return self.zero
        return self.atom("zero", None, [self._monic(term)[1]], boolean=True)

    def _monic(self, term: Term) -> tuple[Number, Term]:
        lead = next(reversed(term.parts.values()))
        return lead, self.scale(term, 1 / Fraction(lead))

    def factors(self, term: Term) -> tuple[Number, list[Term]]:
        """A number and terms whose product it is."""
        if len(term.parts) == 1:
            ((monomial, factor),) = term.parts.items()
            return factor, [self.polynomial({(atom,): 1}) for atom in monomial]
        lead, monic = self._monic(term) if term.parts else (1, term)
        return lead, [monic]

    def inverse(self, term: Term) -> Term:
        lead, factors = self.factors(term)
        inverses = (self.atom("inverse", None, [factor]) for factor in factors)
        return self.multiply(self.number(1 / Fraction(lead)), *inverses)

    def least(self, terms: Iterable[Term]) -> Term:
        """`min`, flattened, and with what its operands share taken outside it."""
        operands = {operand for term in terms for operand in self._alternatives(term)}
        monomials = {monomial for operand in operands for monomial in operand.parts}
        shared = self.polynomial({m: min(o.parts.get(m, 0) for o in operands) for m in monomials})
        rest = sorted(self.subtract(operand, shared) for operand in operands)
        if all(operand.constant is not None for operand in rest):
            return shared
        return self.add(shared, self.atom("min", None, rest))

    def _alternatives(self, term: Term) -> list[Term]:
        inner = [m[0] for m, f in term.parts.items() if f == 1 and len(m) == 1 and _is_min(m[0])]
        if len(inner) != 1:
            return [term]
        rest = self.subtract(term, self.polynomial({(inner[0],): 1}))
        return [self.add(rest, operand) for operand in inner[0].operands]

    def greatest(self, terms: Iterable[Term]) -> Term:
        return self.scale(self.least(self.scale(term, -1) for term in terms), -1)

    def total(self, index: Term, members: Hashable, body: Term) -> Term:
        """A sum over a set, term by term, with constant factors taken outside it."""
        sums = []
        for monomial, factor in body.parts.items():
            inside = tuple(atom for atom in monomial if index.atom in atom.free)
            outside = tuple(atom for atom in monomial if atom not in inside)
            summed = self._sum(index, members, inside) if inside else self.size(members)
            sums.append(self.multiply(self.polynomial({outside: factor}), summed))
        return self.add(*sums)

    def _sum(self, index: Term, members: Hashable, factors: tuple[Atom, ...]) -> Term:
        ranges, body = [(index, members)], self.polynomial({factors: 1})
        inner = [atom for atom in factors if atom.operator == "sum"]
        if len(inner) == 1 and len(inner[0].bound) < MAX_SUMS_REORDERED:
            assert isinstance(inner[0].label, tuple)
            variables, (summand,) = self.opened(inner[0])
            ranges += zip(variables, inner[0].label)
            others = tuple(atom for atom in factors if atom is not inner[0])
            body = self.multiply(self.polynomial({others: 1}), summand)
        # The same one of these is least, whichever order is written.
        return min(
            self.bind("sum", tuple(over for _, over in order), [v for v, _ in order], [body])
            for order in permutations(ranges)
        )

    def some(self, index: Term, members: Hashable, test: Term) -> Term:
        if index.atom not in test.free:
            return test
        return self.not_(self.nonpositive(self.total(index, members, test)))

    def same_cell(self, indices: Sequence[Term]) -> Term:
        """Whether an array's slots are at these indexes."""
        tests = (self.is_zero(self.subtract(self.slot(k), at)) for k, at in enumerate(indices))
        return self.multiply(*tests)

    def rebuild(self, atom: Atom, variables: list[Term], operands: list[Term]) -> Term:
        match atom.operator:
            case "nonpositive":
                return self.nonpositive(*operands)
            case "nearly nonpositive":
                return self.nearly_nonpositive(*operands)
            case "zero":
                return self.is_zero(*operands)
            case "inverse":
                return self.inverse(*operands)
            case "min":
                return self.least(operands)
            case "sum":
                assert isinstance(atom.label, tuple)
                (body,) = operands
                for variable, members in zip(variables, atom.label):
                    body = self.total(variable, members, body)
                return body
            case "unordered":
                return self.atom(atom.operator, atom.label, sorted(operands))
        return super().rebuild(atom, variables, operands)


def _is_min(atom: Atom) -> bool:
    return atom.operator == "min" and len(atom.operands) < MAX_MIN_OPERANDS
