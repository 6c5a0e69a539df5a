"""The model's variables, and the definitions of those that stand for something."""

from collections.abc import Callable, Sequence

from vhd.compiler.support.numbers import Value


class Definition:
    """The rows that tie some variables to what they stand for, written only if they are needed.

    `write(at_most, at_least)` is told which way the solver would bend them. A `min` that the
    objective pushes up needs only rows that cap it, and so no binary.
    """

    __slots__ = ("at_least", "at_most", "label", "line", "write")

    def __init__(self, label: str, line: int, write: Callable[[bool, bool], None]) -> None:
        self.label, self.line, self.write = label, line, write
        self.at_most = self.at_least = False


class Variable:
    # Most variables keep these defaults.
    index: tuple[int, ...] = ()  # of an argument's cell: the decision's number, then the cell's
    group: "list[Variable] | None" = None  # binaries of which exactly one is 1
    options: Sequence[Value] = ()  # if it always equals one of them
    is_least = False  # of its options
    values: Callable[[], set[Value] | None] | None = None  # lists what a rounded value can be
    # Of a test: requires it to be true or false under a guard, without the variable itself.
    enforce: Callable[[bool, Value], None] | None = None

    def __init__(
        self, name: str, number: int, line: int, low: Value, high: Value, integer: bool
    ) -> None:
        self.name, self.number, self.line = name, number, line
        self.declared = low, high
        self.low, self.high = low, high  # narrowed by each `require` that every plan meets
        self.integer = integer  # as the solver sees it
        self.whole = self.finite = integer  # as the language does
        self.definition: Definition | None = None


Terms = dict[Variable, Value]  # each variable's weight. They are shared, so never changed.
