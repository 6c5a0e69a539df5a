"""Proves terms equal though their normal forms differ: by cases, or else with SymPy's help if they
hold a quotient, a root or `exp`.

Where an expression has no value is compared apart from this, so `x / x` may cancel here.
"""

from functools import cached_property
from importlib import import_module
from typing import Any

from vhd.compiler.compare.algebra import Algebra
from vhd.compiler.compare.cases import Cases
from vhd.compiler.compare.terms import Atom, Term

MAX_PARTS = 24
MAX_DEGREE = 8
_KNOWN = ("inverse", "sqrt", "exp", "log")


class Identities:
    def __init__(self) -> None:
        self.algebra = Algebra()
        self._cases = Cases(self.algebra)
        self._relevant: dict[Term, bool] = {}
        self._forms: dict[Term, Any] = {}
        self._symbols: dict[object, Any] = {}

    def equal(self, a: Term, b: Term) -> bool:
        if a is b or self._cases.vanishes(self.algebra.subtract(a, b)):
            return True
        return (self._is_relevant(a) or self._is_relevant(b)) and self._form(a) == self._form(b)

    def _is_relevant(self, term: Term) -> bool:
        if term not in self._relevant:
            self._relevant[term] = any(
                atom.operator in _KNOWN or any(map(self._is_relevant, atom.operands))
                for atom in term.atoms
            )
        return self._relevant[term]

    @cached_property
    def _sympy(self) -> Any:
        return import_module("sympy")  # slow to load, and seldom needed

    def _form(self, term: Term) -> Any:
        sympy = self._sympy
        if term not in self._forms:
            small = len(term.parts) <= MAX_PARTS and all(len(m) <= MAX_DEGREE for m in term.parts)
            known = [atom for atom in term.atoms if atom.operator in _KNOWN]
            simplified = small and 0 < len(known) <= MAX_DEGREE // 2
            products = (
                sympy.Mul(sympy.Rational(factor), *(self._atom(a, simplified) for a in monomial))
                for monomial, factor in term.parts.items()
            )
            form = sympy.Add(*products)
            self._forms[term] = sympy.cancel(sympy.expand(form)) if simplified else form
        return self._forms[term]

    def _atom(self, atom: Atom, interpreted: bool) -> Any:
        sympy = self._sympy
        operands = tuple(map(self._form, atom.operands))
        if interpreted and atom.operator in _KNOWN and sympy.count_ops(operands[0]) <= MAX_PARTS:
            (operand,) = operands
            if atom.operator == "inverse" and operand != 0:
                return 1 / operand
            if atom.operator == "exp" and not operand.is_number:
                return sympy.exp(operand)
            # Only these are SymPy's own: the language's `sqrt` forgives a small negative.
            if atom.operator == "sqrt" and operand.is_nonnegative:
                return sympy.sqrt(operand)
            if atom.operator == "log" and operand.is_positive:
                return sympy.log(operand)
        unordered = atom.operator in ("min", "unordered", "product") and len(set(operands)) > 1
        key = atom.operator, atom.label, atom.bound, frozenset(operands) if unordered else operands
        if key not in self._symbols:
            facts = {"positive": True} if atom.operator == "len" else {"real": True}
            self._symbols[key] = sympy.Symbol(f"x{len(self._symbols)}", **facts)
        return self._symbols[key]
