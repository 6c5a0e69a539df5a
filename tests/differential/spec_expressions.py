"""Random well-typed expressions that are defined for every value of their operands.

A kind is "bool", "int", "real" or a set's name, all finite, or one of the two kinds that depend
on a real argument: "flow" (a number) and "test" (a condition). Every expression carries a bound
on its magnitude, which is how a whole spec stays modest.
"""

import itertools
import math
from collections import namedtuple

Expr = namedtuple("Expr", "text size")
# The role is one of: param, loop, argument, let, var, state.
Symbol = namedtuple("Symbol", "name kind axes size role")

LARGEST = 200
SETS = ("Item", "Way", "Day")
WAYS = ("north", "south", "east")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
# The largest magnitude in `demand`, which the rules below read by name.
DEMAND = 4


def _add(*sizes):
    return sum(sizes)


def _times(*sizes):
    return math.prod(sizes)


def _most(*sizes):
    return max(sizes) + 1


def _fixed(size):
    return lambda *sizes: size


def _conditions(*rules):
    return [(template, operands, _fixed(1)) for template, operands in rules]


def _linear(kind, other, factor, condition):
    """The operations that finite and real-dependent numbers share."""
    return [
        ("{0} + {1}", f"{kind} {other}", _add),
        ("{1} - {0}", f"{kind} {other}", _add),
        ("{0} * {1}", f"{kind} {factor}", _times),
        ("{1} * {0}", f"{kind} bool", _times),
        ("-{0}", kind, _add),
        ("abs({0})", kind, _add),
        ("min({0}, {1})", f"{kind} {other}", _most),
        ("max({1}, {0})", f"{kind} {other}", _most),
        ("min({0}, {1}, {2})", f"{kind} {other} {other}", _most),
        ("max({0}, {1}, {2})", f"{kind} {other} {other}", _most),
        ("{0} if {1} else {2}", f"{kind} {condition} {other}", _most),
    ]


def _logic(kind, number, other):
    return _conditions(
        *((f"{{0}} {sign} {{1}}", f"{number} {other}") for sign in COMPARISONS),
        ("{1} <= {0} < {2}", f"{number} {other} {other}"),
        ("{1} > {0} >= {2}", f"{number} {other} {other}"),
        ("{0} and {1}", f"{kind} {kind}"),
        ("{0} or {1}", f"{kind} {kind}"),
        ("not {0}", kind),
    )


# Each rule is a template, its operands' kinds, and the result's size from theirs. A "number" is
# an int or a real, and a "name" is an int that is no literal. Guards test ints only, because a
# real just below zero passes `>= 0`.
RULES = {
    "int": [
        *_linear("int", "int", "int", "bool"),
        ("{0} + {1}", "bool int", _add),
        ("{0} - {1}", "bool bool", _add),
        ("{0} + {1}", "Day int", _add),
        ("{0} // 2", "int", _most),
        ("{0} // -3", "int", _most),
        ("{0} // (abs({1}) + 1)", "int int", _most),
        ("{0} // (2 * {1} + 1)", "int int", _most),
        ("{0} % 3", "int", _fixed(2)),
        ("{0} % -2", "int", _fixed(1)),
        ("{0} % (2 * {1} - 1)", "int int", lambda a, b: 2 * b + 1),
        ("{0} ** 2", "name", lambda a: a * a),
        ("({0} % 5 - 2) ** 3", "int", _fixed(8)),
        ("(-2) ** ({0} % 3)", "int", _fixed(4)),
        ("floor({0})", "real", _most),
        ("ceil({0})", "real", _most),
        ("round({0})", "real", _most),
        ("{0} // {1} if {1} != 0 else {2}", "int name int", _most),
        ("demand[{0} + 1] if {0} < last(Day) else 0", "Day", _fixed(DEMAND)),
        ("demand[{0}] if 1 <= {0} <= len(Day) else -1", "name", _fixed(DEMAND)),
    ],
    "real": [
        *_linear("real", "number", "number", "bool"),
        ("{0} / 4", "number", _add),
        ("{0} / (abs({1}) + 1)", "number number", _most),
        ("{0} / {1} if {1} != 0 else 0.5", "number name", _most),
        ("{0} ** 2", "real", lambda a: a * a),
        ("(abs({0}) + 0.5) ** -1", "number", _fixed(2)),
        ("(abs({0}) + 1) ** 0.5", "number", _most),
        ("1.5 ** ({0} % 5 - 2)", "int", _fixed(3)),
        ("sqrt(abs({0}) + 0.25)", "number", _most),
        ("sqrt({0}) if {0} >= 0 else -0.5", "name", _most),
        ("exp(max(-2, min(2, {0})))", "number", _fixed(8)),
        ("log(abs({0}) + 0.5)", "number", _most),
        ("log({0}) if {0} > 0 else 0.25", "name", _most),
        ("round({0}, 1)", "real", _most),
        ("round({0} / 3, 2)", "number", _most),
    ],
    "bool": [
        *_logic("bool", "int", "int"),
        *_logic("bool", "real", "number"),
        *_conditions(
            *((f"{{0}} {sign} {{1}}", f"{s} {s}") for s in SETS for sign in ("==", "!=")),
            ("{0} < {1}", "Day Day"),
            ("{0} != {1}", "bool bool"),
            ("{0} if {1} else {2}", "bool bool bool"),
            ("{0} != 0 and 6 // {0} > 1", "name"),
            ("{0} == 0 or {1} % {0} == 0", "name int"),
        ),
    ],
    "Item": [("{0} if {1} else {2}", "Item bool Item", _fixed(3))],
    "Way": [("{0} if {1} else {2}", "Way bool Way", _fixed(3))],
    "Day": [
        ("{0} if {1} else {2}", "Day bool Day", _fixed(3)),
        ("{0} % len(Day) + 1", "int", _fixed(3)),
        ("max({0} - 1, first(Day))", "Day", _fixed(3)),
    ],
    "flow": [
        *_linear("flow", "flow", "number", "test"),
        *_linear("flow", "number", "int", "bool"),
        ("{0} / 2", "flow", _add),
        ("{0} / (abs({1}) + 1)", "flow int", _most),
        ("{0} / {1} if {1} != 0 else {0}", "flow name", _most),
    ],
    "test": [
        *_logic("test", "flow", "flow"),
        *_logic("test", "flow", "real"),
        *_conditions(("{0} and {1}", "bool test"), ("{0} or {1}", "test bool")),
    ],
}

# Decisions should matter, so what depends on them is read most.
_APPEAL = {"param": 1, "loop": 4, "state": 3, "var": 6, "let": 6, "argument": 9}


def operand(text):
    """Bracket `text` unless it is a single name, literal, cell or call."""
    depth = 0
    for char in text:
        depth += (char in "([") - (char in ")]")
        if depth == 0 and char in " -":
            return f"({text})"
    return text


def declare(scope, *symbols):
    return scope | {symbol.name: symbol for symbol in symbols}


class Expressions:
    def __init__(self, rng, sizes):
        self.rng = rng
        self.sizes = sizes
        self._numbers = itertools.count(1)

    def fresh(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def member(self, set_name):
        """A new variable that ranges over a set."""
        return Symbol(self.fresh(set_name[0].lower()), set_name, (), 3, "loop")

    def make(self, kind, scope, depth=2):
        """An expression of `kind` over `scope`, a dict of symbols by name."""
        if kind == "number":
            kind = self.rng.choice(("int", "int", "real"))
        if kind == "name":
            return self.read("int", scope, 0)
        while depth > 0 and self.rng.random() < 0.85:
            build = self._reduction if self.rng.random() < 0.2 else self._rule
            expr = build(kind, scope, depth - 1)
            if expr.size <= LARGEST:
                return expr
            depth -= 1
        return self._leaf(kind, scope, depth)

    def within(self, kind, scope, size, depth=2):
        """An expression whose magnitude is at most `size`, a positive int."""
        expr = self.make(kind, scope, depth)
        if kind in ("bool", *SETS) or expr.size <= size:
            return expr
        if kind == "int" and self.rng.random() < 0.4:
            return Expr(f"{operand(expr.text)} % {size + 1}", size)
        return Expr(f"max(-{size}, min({size}, {expr.text}))", size)

    def read(self, kind, scope, depth):
        """A name or a cell, or None. Below depth 0 there are no cells, so that indexes end."""
        found = [s for s in scope.values() if s.kind == kind and (depth >= 0 or not s.axes)]
        if not found:
            return None
        (symbol,) = self.rng.choices(found, [_APPEAL[s.role] for s in found])
        return Expr(self.cell(symbol, scope, depth - 1), symbol.size)

    def cell(self, symbol, scope, depth):
        if not symbol.axes:
            return symbol.name
        indexes = ", ".join(self.make(axis, scope, depth).text for axis in symbol.axes)
        return f"{symbol.name}[{indexes}]"

    def literal(self, kind):
        rng = self.rng
        if kind == "int":
            return Expr(rng.choice(("-3", "-2", "-1", "0", "1", "2", "3", "len(Item)")), 3)
        if kind in ("real", "flow"):
            return Expr(rng.choice(("-2.5", "-0.75", "0.1", "0.3", "0.5", "1.25", "2.0")), 3)
        if kind == "bool":
            return Expr(rng.choice(("true", "false")), 1)
        named = {"Item": (), "Way": WAYS[: self.sizes["Way"]], "Day": ("1", "2")}[kind]
        return Expr(rng.choice((f"first({kind})", f"last({kind})", *named)), 3)

    def _leaf(self, kind, scope, depth):
        if kind == "test" or (kind == "bool" and self.rng.random() < 0.6):
            # A comparison varies with decisions even where no bool is in scope.
            numbers = ("flow", "real") if kind == "test" else ("int", "int")
            left = self.read(numbers[0], scope, 0)
            sign = self.rng.choice(COMPARISONS[:4])
            return Expr(f"{left.text} {sign} {self.literal(numbers[1]).text}", 1)
        use_literal = kind in ("int", "real", *SETS) and self.rng.random() < 0.2
        return (not use_literal and self.read(kind, scope, depth)) or self.literal(kind)

    def _rule(self, kind, scope, depth):
        template, kinds, size = self.rng.choice(RULES[kind])
        parts = [self.make(each, scope, depth) for each in kinds.split()]
        text = template.format(*(operand(part.text) for part in parts))
        return Expr(text, size(*(part.size for part in parts)))

    def _reduction(self, kind, scope, depth):
        if kind in SETS:
            return self._best_member(kind, scope, depth)
        rng = self.rng
        is_condition = kind in ("bool", "test")
        name = rng.choice(("any", "all") if is_condition else ("sum", "sum", "min", "max"))
        element = "bool" if (name, kind) == ("sum", "int") and rng.random() < 0.3 else kind
        arrays = [s for s in scope.values() if s.kind == element and len(s.axes) == 1]
        if arrays and rng.random() < 0.3:
            array = rng.choice(arrays)
            return Expr(f"{name}({array.name})", 1 if is_condition else 3 * array.size)

        members = [self.member(s) for s in rng.choices(SETS, k=rng.choice((1, 1, 1, 2)))]
        loops = [s.name for s in scope.values() if s.role == "loop"]
        if loops and rng.random() < 0.15:
            members[0] = members[0]._replace(name=rng.choice(loops))  # A generator may shadow.
        inner = declare(scope, *members)
        value = self._per_member(element, members[-1], inner, depth)
        clauses = " ".join(f"for {m.name} in {m.kind}" for m in members)
        size = value.size * (3 ** len(members) if name == "sum" else 1)
        if rng.random() < 0.4:
            return Expr(f"{name}({operand(value.text)} {clauses})", size)

        keep = operand(self._per_member("bool", members[-1], inner, depth).text)
        generator = f"{operand(value.text)} {clauses} if {keep}"
        if name not in ("min", "max"):
            return Expr(f"{name}({generator})", size)
        empty = self.make(kind, scope, 0)
        if rng.random() < 0.7:
            text = f"{name}({generator}, default = {empty.text})"
        else:
            text = f"{name}({generator}) if any({keep} {clauses}) else {empty.text}"
        return Expr(text, max(size, empty.size))

    def _per_member(self, kind, member, scope, depth):
        """Usually ties the expression to `member`, so that a reduction's terms differ."""
        if self.rng.random() < 0.3:
            return self.make(kind, scope, depth)
        table = {"Item": "weight", "Way": "slope", "Day": "demand"}[member.kind]
        is_condition = kind in ("bool", "test")
        part = self.make({"bool": "int", "test": "flow"}.get(kind, kind), scope, depth)
        sign = self.rng.choice(COMPARISONS[:4] if is_condition else "+-*")
        text = f"{table}[{member.name}] {sign} {operand(part.text)}"
        return Expr(text, 1 if is_condition else scope[table].size * (part.size + 1))

    def _best_member(self, set_name, scope, depth):
        rng = self.rng
        member = self.member(set_name)
        inner = declare(scope, member)
        key = self._per_member(rng.choice(("int", "int", "real")), member, inner, depth).text
        key = rng.choice((operand(key), f"abs({key})", f"max(0, {key})"))  # These make ties.
        generator = f"{key} for {member.name} in {set_name}"
        if rng.random() < 0.4:
            keep = operand(self._per_member("bool", member, inner, depth).text)
            generator += f" if {keep} or {member.name} == last({set_name})"
        return Expr(f"{rng.choice(('argmin', 'argmax'))}({generator})", 3)
