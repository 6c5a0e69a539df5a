"""Proves a term to be 0 case by case, for versions that draw the same branches in other ways.

Each test and each `min` hangs on the sign of some quantity. The cases are that it is below 0, at 0
or above it, and those that earlier cases rule out are skipped. Nothing is inferred from one
quantity to another, so much that is true stays unproved.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

from vhd.compiler.compare.algebra import Algebra
from vhd.compiler.compare.terms import Atom, Term, TooLarge

MAX_WORK = 30_000  # monomials handled in one proof
MAX_PROOFS = 100
WHOLE = ("len", "variable", "quotient", "floor", "nearest")

Between = tuple[Fraction | float, Fraction | float]  # with neither end included


class Hinge(NamedTuple):
    """A term, as a positive or negative multiple of `quantity - turning`."""

    quantity: Term  # its factors are whole numbers with no common divisor
    turning: Fraction
    sign: int


class Cases:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self._proved: dict[Term, bool] = {}

    def vanishes(self, term: Term) -> bool:
        if term not in self._proved and len(self._proved) < MAX_PROOFS:
            try:
                with self.algebra.aside(MAX_WORK):
                    self._proved[term] = self._vanishes(term, {})
            except (TooLarge, RecursionError):
                self._proved[term] = False
        return self._proved.get(term, False)

    def _vanishes(self, term: Term, known: Mapping[Term, Between]) -> bool:
        if term is self.algebra.zero:
            return True
        atom = _innermost(term)
        if atom is None:
            return self._vanishes_item_by_item(term, known)
        quantity, turning, _ = hinge = self._hinge(self._tested(atom))
        low, high = known.get(quantity) or self._range(quantity)
        whole = self._is_whole(quantity)
        cases: dict[int, Between] = {-1: (low, min(high, turning)), 1: (max(low, turning), high)}
        if low < turning < high:
            cases[0] = turning - Fraction(1, 2), turning + Fraction(1, 2)
        for side, (start, end) in cases.items():
            values = _ints_between(start, end) if whole else None
            if start >= end or values == [] or (whole and not side and turning % 1):
                continue
            case = self._replaced(term, partial(self._decided, hinge, side))
            if values:
                case = self._with_value(case, quantity, values[0])
            if not self._vanishes(case, {**known, quantity: (start, end)} if side else known):
                return False
        return True

    def _vanishes_item_by_item(self, term: Term, known: Mapping[Term, Between]) -> bool:
        """Sums over the same sets cancel if their items do."""
        a, items = self.algebra, defaultdict[Hashable, list[Term]](list)
        indexes = cache(lambda sets: [a.fresh() for _ in sets])
        for monomial, factor in term.parts.items():
            sums = [atom for atom in monomial if atom.operator == "sum"]
            sizes = [atom for atom in monomial if atom.operator == "len"]
            if sums:
                atom, sets = sums[0], sums[0].label
                item = a.substitute(atom.operands[0], dict(zip(atom.bound, indexes(sets))))
            elif sizes:
                atom, sets, item = sizes[0], (sizes[0].label,), a.one
            else:
                return False
            k = monomial.index(atom)
            outside = a.polynomial({monomial[:k] + monomial[k + 1 :]: factor})
            items[sets].append(a.multiply(outside, item))
        return all(self._vanishes(a.add(*each), known) for each in items.values())

    def _tested(self, atom: Atom) -> Term:
        """The term whose sign decides an atom."""
        a = self.algebra
        if atom.operator == "min":
            return a.subtract(*atom.operands[:2])
        is_test = atom.operator in ("nonpositive", "zero")
        return atom.operands[0] if is_test else a.not_(a.polynomial({(atom,): 1}))

    def _hinge(self, term: Term) -> Hinge:
        factors = {monomial: Fraction(each) for monomial, each in term.parts.items() if monomial}
        sign = -1 if next(iter(factors.values()), 1) < 0 else 1
        unit = sign * Fraction(
            math.gcd(*(each.numerator for each in factors.values())) or 1,
            math.lcm(*(each.denominator for each in factors.values())),
        )
        quantity = self.algebra.polynomial({m: int(each / unit) for m, each in factors.items()})
        return Hinge(quantity, -term.parts.get((), 0) / unit, sign)

    def _decided(self, hinge: Hinge, side: int, atom: Atom) -> Term | None:
        """What an atom is when the quantity is on this side of the turning point, if that tells."""
        a = self.algebra
        if not (atom.boolean or atom.operator == "min"):
            return None
        own = self._hinge(self._tested(atom))
        if own[:2] != hinge[:2]:
            return None
        if atom.operator == "min":
            first, second, *rest = atom.operands
            return a.least([first if own.sign * (side or -1) < 0 else second, *rest])
        return a.number(int(side == 0 if atom.operator == "zero" else own.sign * side <= 0))

    def _with_value(self, term: Term, quantity: Term, value: int) -> Term:
        a = self.algebra
        for monomial, factor in quantity.parts.items():
            if len(monomial) == 1 and abs(factor) == 1:
                excess = a.scale(a.subtract(quantity, a.number(value)), factor)
                solved = {monomial[0]: a.subtract(a.polynomial({monomial: 1}), excess)}
                return self._replaced(term, solved.get)
        return term

    def _replaced(self, term: Term, replace: Callable[[Atom], Term | None]) -> Term:
        """Leaves the inside of sums and their like as it is."""
        a = self.algebra

        @cache
        def of_atom(atom: Atom) -> Term:
            if found := replace(atom):
                return found
            operands = [] if atom.bound else [of_term(each) for each in atom.operands]
            if operands and tuple(operands) != atom.operands:
                return a.rebuild(atom, [], operands)
            return a.polynomial({(atom,): 1})

        def of_term(term: Term) -> Term:
            return a.add(
                *(a.multiply(a.number(f), *map(of_atom, m)) for m, f in term.parts.items())
            )

        return of_term(term)

    def _range(self, quantity: Term) -> Between:
        limits = (each for atom in quantity.atoms for each in self.algebra.at_most_zero(atom))
        own = [hinge for hinge in map(self._hinge, limits) if hinge.quantity is quantity]
        return (
            max((hinge.turning - 1 for hinge in own if hinge.sign < 0), default=-math.inf),
            min((hinge.turning + 1 for hinge in own if hinge.sign > 0), default=math.inf),
        )

    def _is_whole(self, term: Term) -> bool:
        def is_whole(atom: Atom) -> bool:
            if atom.operator in ("min", "sum"):
                return all(map(self._is_whole, atom.operands))
            return atom.boolean or atom.operator in WHOLE or self.algebra.is_declared_whole(atom)

        return all(f.denominator == 1 for f in term.parts.values()) and all(
            map(is_whole, term.atoms)
        )


def _innermost(term: Term) -> Atom | None:
    """An atom to take cases on. A truth value that only multiplies needs none."""
    seen: set[Atom] = set()

    def search(term: Term, nested: bool) -> Iterator[Atom]:
        for atom in sorted(term.atoms):
            if atom not in seen and not atom.bound:
                seen.add(atom)
                for operand in atom.operands:
                    yield from search(operand, True)
            if atom.operator in ("nonpositive", "zero", "min") or (atom.boolean and nested):
                yield atom

    return next(search(term, False), None)


def _ints_between(start: Fraction | float, end: Fraction | float) -> list[int] | None:
    """None if there are several."""
    if end - start > 2:
        return None
    ints = list(range(math.floor(start) + 1, math.ceil(end)))
    return None if ints[1:] else ints
