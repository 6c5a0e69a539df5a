"""The typed IR. Names are resolved to symbols, conversions are explicit, and spans are kept.

Members of an ordered set are 1..n, and those of any other set 0..n-1. Every array value is an
`Array`: one expression for a cell, over one index per axis.
"""

from collections.abc import Callable
from functools import cached_property
from operator import is_
from typing import Any, Literal, TypeVar

from attrs import define, evolve, field, frozen

from vhd.compiler.errors import Span

Kind = Literal[
    "set", "member", "param", "state", "total", "let", "var", "loop", "index", "argument",
    "reference", "broken",
]  # fmt: skip


@frozen
class Type:
    name: str
    set: "Symbol | None" = None

    @property
    def whole(self) -> bool:
        return self in (BOOL, INT) or bool(self.set and self.set.ordered)

    @property
    def numeric(self) -> bool:
        return self.whole or self in (REAL, UNKNOWN)


BOOL, INT, REAL = Type("bool"), Type("int"), Type("real")
UNKNOWN = Type("unknown")  # of an expression whose error has been reported; it fits anywhere


@define(eq=False, repr=False)
class Symbol:
    name: str  # empty for an index that the spec leaves unnamed
    kind: Kind
    span: Span
    type: Type = UNKNOWN
    axes: tuple["Symbol", ...] = ()
    visible: bool = True
    ordered: bool = False
    members: tuple[str, ...] = ()  # of a set whose members the spec names

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}>"

    @property
    def over(self) -> "Symbol":
        """The set that an index or a loop variable runs over."""
        assert self.type.set is not None
        return self.type.set


@frozen(slots=False)
class Node:
    span: Span = field(eq=False)

    def __attrs_post_init__(self) -> None:
        _ = self.subtree  # now, when the children have theirs, so that no walk recurses deeply

    @cached_property
    def subtree(self) -> list["Node"]:
        return [self, *walk(children(self))]


@frozen
class Expr(Node):
    type: Type


@frozen
class Const(Expr):
    value: bool | int | float


@frozen
class Ref(Expr):
    symbol: Symbol
    indices: tuple[Expr, ...] = ()


@frozen
class SetFact(Expr):
    fact: str  # len, first or last
    set: Symbol


@frozen
class Call(Expr):
    function: str  # a key of BUILTINS
    operands: tuple[Expr, ...]


@frozen
class Within(Expr):
    """An int that stands for a member of the ordered set in `type`, range-checked."""

    operand: Expr


@frozen
class Logic(Expr):
    operator: str  # and, or
    operands: tuple[Expr, ...]


@frozen
class Conditional(Expr):
    test: Expr
    then: Expr
    otherwise: Expr


@frozen
class Reduce(Expr):
    function: str  # sum, min, max, any, all, argmin or argmax
    clauses: tuple[Symbol | Expr, ...]  # indexes and filters, in the order written
    body: Expr
    default: Expr | None = None


@frozen
class Entry(Expr):
    """The item of a written table that belongs to the member `index`."""

    items: tuple[Expr, ...]
    index: Symbol


@frozen
class Bind(Expr):
    """`body` with `symbol` set to `value`, for a draw that a chained comparison reads twice."""

    symbol: Symbol
    value: Expr
    body: Expr


@frozen
class Array(Node):
    """With no indexes, a scalar."""

    indexes: tuple[Symbol, ...]
    cell: Expr


@frozen
class Draw(Expr):
    distribution: str
    operands: tuple[Expr, ...]
    weights: Array | None = None


@frozen
class Text(Node):
    parts: tuple[str | Ref, ...] = ()

    @property
    def written(self) -> str:
        return "".join(p if isinstance(p, str) else f"{{{p.symbol.name}}}" for p in self.parts)


@frozen
class Statement(Node):
    pass


Block = tuple[Statement, ...]


@frozen
class Define(Statement):
    """Gives a param, state, `let` or `var` its first value."""

    symbol: Symbol
    value: Array


@frozen
class Update(Statement):
    target: Ref
    operator: str
    value: Expr


@frozen
class Arm(Node):
    test: Expr
    body: Block


@frozen
class If(Statement):
    arms: tuple[Arm, ...]
    otherwise: Block


@frozen
class Loop(Statement):
    over: Symbol | Expr  # the variable of a `for`, or the count of a `repeat`
    body: Block


@frozen
class Break(Statement):
    pass


@frozen
class Stop(Statement):
    pass


@frozen
class Require(Statement):
    test: Expr
    message: Text


@frozen
class Reveal(Statement):
    target: Ref
    clauses: tuple[Symbol | Expr, ...]


@frozen
class Say(Statement):
    message: Text


@frozen
class Argument(Node):
    symbol: Symbol
    indexes: tuple[Symbol, ...]
    bounds: tuple[Expr, ...]  # low and high, or nothing for a bool or a member


@frozen
class Tool(Node):
    """An action or a probe."""

    name: str
    arguments: tuple[Argument, ...]
    body: Block
    description: Text
    cost: Expr | None = None
    limit: Expr | None = None


@frozen
class Default(Node):
    action: str
    values: tuple[Array, ...]  # in the order of the action's arguments
    test: Expr | None


@frozen
class Decision(Statement):
    actions: tuple[Tool, ...]
    defaults: tuple[Default, ...]


@frozen
class Level(Node):
    name: str
    overrides: tuple[Define, ...]


@frozen
class Family(Node):
    name: str
    description: Text
    symbols: tuple[Symbol, ...]  # sets, params, state and totals, as declared
    descriptions: dict[Symbol, Text]
    drawn: tuple[Define, ...]  # each set's size and each param, after all that it reads
    levels: tuple[Level, ...]
    initial: tuple[Define, ...]
    maximize: bool
    objective: Expr
    turns: Expr
    admits: tuple[Expr, ...]
    probes: tuple[Tool, ...]
    play: Block

    def declared(self, *kinds: Kind) -> list[Symbol]:
        return [symbol for symbol in self.symbols if symbol.kind in kinds]

    @property
    def actions(self) -> list[Tool]:
        return [action for decision in find(self.play, Decision) for action in decision.actions]


N = TypeVar("N", bound=Node)
Part = TypeVar("Part")
_BINDERS = {Array, Reduce, Reveal, Argument, Define, Bind, Loop}


def children(node: Node) -> tuple[object, ...]:
    names: tuple[str, ...] = node.__match_args__
    return tuple([getattr(node, name) for name in names[1:]])


def walk(part: object) -> list[Node]:
    """Every node in a node or a nest of tuples, parents first and in source order."""
    if isinstance(part, tuple):
        return [node for item in part for node in walk(item)]
    return part.subtree if isinstance(part, Node) else []


def find(part: object, kind: type[N]) -> list[N]:
    return [node for node in walk(part) if isinstance(node, kind)]


def mentions(part: object) -> set[Symbol]:
    named = [node for node in walk(part) if type(node) is Ref or type(node) is Entry]
    return {node.symbol if isinstance(node, Ref) else node.index for node in named}


def updated_in(part: object) -> set[Symbol]:
    return {update.target.symbol for update in find(part, Update)}


def indexes_of(node: Node) -> list[Symbol]:
    """The index variables that a node itself introduces."""
    if type(node) not in _BINDERS:
        return []
    bound = getattr(node, "indexes", ()) + getattr(node, "clauses", ())
    return [symbol for symbol in bound if isinstance(symbol, Symbol)]


def bound_in(part: object) -> set[Symbol]:
    bound = set()
    for node in [node for node in walk(part) if type(node) in _BINDERS]:
        bound.update(indexes_of(node))
        match node:
            case Define(symbol=one) | Argument(symbol=one) | Bind(symbol=one):
                bound.add(one)
            case Loop(over=Symbol() as one):
                bound.add(one)
    return bound


def free_in(part: object) -> set[Symbol]:
    return mentions(part) - bound_in(part)


def rests_on(define: Define) -> set[Symbol]:
    """The sets and values that it reads, or runs over."""
    typed: list[Symbol | Expr] = [*bound_in(define.value), *find(define, Expr)]
    sets = {each.type.set for each in typed if each.type.set}
    sets |= {fact.set for fact in find(define, SetFact)}
    return free_in(define.value) | sets


def rewrite(part: Part, replace: Callable[[Node], Any]) -> Part:
    """`part`, with each outermost node that `replace` answers for replaced."""
    result: Any = part
    if isinstance(part, tuple):
        items = tuple([rewrite(item, replace) for item in part])
        result = part if all(map(is_, items, part)) else items
    elif isinstance(part, Node):
        result = replace(part)
        if result is None:
            old = children(part)
            new = rewrite(old, replace)
            result = part if new is old else type(part)(part.span, *new)
    return result  # type: ignore[no-any-return]


def bodies(statement: Statement) -> list[Block]:
    """The blocks directly inside a statement."""
    match statement:
        case If():
            return [*(arm.body for arm in statement.arms), statement.otherwise]
        case Loop():
            return [statement.body]
        case Decision():
            return [action.body for action in statement.actions]
    return []


def with_bodies(statement: Statement, change: Callable[[Block], Block]) -> Statement:
    """A copy with each block changed, and without default moves, which no rewrite needs."""
    match statement:
        case If():
            arms = tuple(evolve(arm, body=change(arm.body)) for arm in statement.arms)
            return evolve(statement, arms=arms, otherwise=change(statement.otherwise))
        case Loop():
            return evolve(statement, body=change(statement.body))
        case Decision():
            actions = tuple(evolve(each, body=change(each.body)) for each in statement.actions)
            return Decision(statement.span, actions, ())
    return statement


def breaks(block: Block) -> bool:
    """Whether the block can leave the loop around it."""
    return any(
        isinstance(statement, Break)
        or (not isinstance(statement, Loop) and any(map(breaks, bodies(statement))))
        for statement in block
    )


def exits(block: Block) -> bool:
    return breaks(block) or bool(find(block, Stop))
