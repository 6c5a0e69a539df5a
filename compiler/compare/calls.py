"""The built-ins and the distributions as terms. One that is not named here stays opaque."""

from collections.abc import Callable, Hashable, Sequence

from vhd.compiler import ir
from vhd.compiler.compare.algebra import Algebra
from vhd.compiler.compare.terms import Term
from vhd.compiler.support.builtins import BUILTINS

Fail = Callable[[Term], None]

MAX_EXPANDED_POWER = 6
# Beside a real this large, floats lose digits that the language's tolerance would notice.
SWAMPING = 1e9
COMPARISONS = ("at_most", "at_least", "less", "greater", "equal", "unequal")


def call(a: Algebra, node: ir.Call, operands: Sequence[Term], fail: Fail) -> Term:
    name, x, y = node.function, operands[0], operands[-1]
    match name:
        case "int" | "float":
            return x
        case "add" | "subtract":
            pair = x, a.scale(y, 1 if name == "add" else -1)
            if node.type == ir.REAL and any(map(_swamps, pair)):
                return a.atom("unordered", "float sum", sorted(pair))
            return a.add(*pair)
        case "negate":
            return a.scale(x, -1)
        case "multiply":
            return a.multiply(x, y)
        case "not_":
            return a.not_(x)
        case "min":
            return a.least(operands)
        case "max":
            return a.greatest(operands)
        case "abs":
            return a.greatest([x, a.scale(x, -1)])
        case "ceil":
            return a.scale(a.atom("floor", None, [a.scale(x, -1)]), -1)
        case "divide" | "quotient" | "remainder":
            for factor in a.factors(y)[1]:
                fail(a.is_zero(factor))
            if name == "divide":
                return a.multiply(x, a.inverse(y))
            quotient = a.atom("quotient", None, [x, y])
            if x.constant is not None and y.constant:
                quotient = a.number(x.constant // y.constant)
            return quotient if name == "quotient" else a.subtract(x, a.multiply(y, quotient))
        case "power" if y.constant in range(MAX_EXPANDED_POWER + 1):
            return a.multiply(*[x] * int(y.constant or 0))
    if name in COMPARISONS:
        return _comparison(a, node, x, y)
    # An int's power fails where a real's does not, and an int rounds without float noise.
    kinds = tuple(operand.type == ir.REAL for operand in node.operands)
    result = a.atom(name, kinds if name in ("power", "round_to") else None, operands)
    # Like a product, `exp` fails only by overflow, which no term models.
    if (BUILTINS[name].invalid and name != "exp") or (
        name == "round_to" and y.constant not in range(-300, 301)
    ):
        fail(a.atom("fails", None, [result], boolean=True))
    return result


def _swamps(term: Term) -> bool:
    return any(
        not -SWAMPING < factor < SWAMPING or any(atom.label == "float sum" for atom in monomial)
        for monomial, factor in term.parts.items()
    )


def _comparison(a: Algebra, node: ir.Call, x: Term, y: Term) -> Term:
    def exact(operand: ir.Expr) -> bool:
        if operand.type != ir.REAL:
            return True
        whole = isinstance(operand, ir.Const) and operand.value % 1 == 0
        return whole and not _swamps(x) and not _swamps(y)

    name, excess = node.function, a.subtract(x, y)
    is_exact = all(map(exact, node.operands))
    if not is_exact and (_swamps(x) or _swamps(y)):  # the relative tolerance counts
        return a.atom(name, None, [x, y], boolean=True)
    nonpositive = a.nonpositive if is_exact else a.nearly_nonpositive
    if name in ("at_most", "greater"):
        test = nonpositive(excess)
    elif name in ("at_least", "less"):
        test = nonpositive(a.scale(excess, -1))
    elif is_exact:
        test = a.is_zero(excess)
    else:
        test = a.multiply(nonpositive(excess), nonpositive(a.scale(excess, -1)))
    return a.not_(test) if name in ("greater", "less", "unequal") else test


def draw(
    a: Algebra, node: ir.Draw, members: Hashable, operands: Sequence[Term], stream: Term, fail: Fail
) -> tuple[Term, Term]:
    """The value that is drawn, and the stream after it."""
    name = node.distribution
    if name not in ("uniform", "randint", "normal"):
        value = a.atom("draw", (name, members), [*operands, stream], boolean=node.type == ir.BOOL)
        return value, a.atom("stream", None, [value])
    origin, spread = operands[0], a.subtract(operands[1], operands[0])
    if name == "randint":
        unit = offset = a.atom("draw", name, [spread, stream])
    else:
        spread = spread if name == "uniform" else operands[1]
        unit = a.atom("draw", name, [stream])
        offset = a.multiply(spread, unit)
        if (a.lower_bound(spread) or 0) <= 0:
            fail(a.atom("fails", name, [spread], boolean=True))
    return a.add(origin, offset), a.atom("stream", None, [unit])
