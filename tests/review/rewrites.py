"""The list of harmless rewrites. Each is applied at every place in a spec where it is safe."""

import re
from itertools import pairwise

from tests.review.mutants import TOKEN
from vhd.compiler import ir
from vhd.compiler.check import check_source
from vhd.compiler.passes.facts import can_fault
from vhd.compiler.support.builtins import BUILTINS

FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


class Spec:
    def __init__(self, source):
        self.source, self.lines = source, source.split("\n")
        self.family = check_source(source, "<spec>")

    def range(self, span):
        return tuple(
            sum(len(each) + 1 for each in self.lines[: line - 1]) + column - 1
            for line, column in ((span.line, span.column), (span.end_line, span.end_column))
        )

    def text(self, node):
        return self.source[slice(*self.range(node.span))]

    def replaced(self, node, text):
        start, end = self.range(node.span)
        return self.source[:start] + text + self.source[end:]

    def spliced(self, first, last, *lines):
        return "\n".join([*self.lines[: first - 1], *lines, *self.lines[last:]])

    def indent(self, node):
        return re.match(r"\s*", self.lines[node.span.line - 1])[0]

    def extent(self, node):
        """The first and last line of a statement with its block, or a declaration with its text."""
        last = node.span.end_line
        while self.lines[last:] and re.match(rf"{self.indent(node)}\s+\S", self.lines[last]):
            last += 1
        return node.span.line, last

    def reads_as(self, node, *pieces):
        """Whether a node is written as these pieces, and so was not made up by the checker."""
        return _bare(self.text(node)) == _bare("".join(pieces))

    def binaries(self, *signs):
        for node in ir.find(self.family, ir.Call):
            sign = BUILTINS[node.function].written
            if sign in signs and len(node.operands) == 2:
                a, b = map(self.text, node.operands)
                both_draw = all(ir.find(operand, ir.Draw) for operand in node.operands)
                if self.reads_as(node, a, sign, b) and not both_draw and not self.in_chain(node):
                    yield node, f"({a})", sign, f"({b})"

    def in_chain(self, node):
        return node.type == ir.BOOL and any(
            logic.span.end_column == node.span.end_column and logic.operands[-1] is node
            and logic.span == logic.operands[0].span
            for logic in ir.find(self.family, ir.Logic)
        )  # fmt: skip

    def blocks(self):
        yield self.family.play
        yield from (probe.body for probe in self.family.probes)
        for statement in ir.find(self.family.play, ir.Statement):
            yield from ir.bodies(statement)

    def renamed(self, symbol, name):
        uses = [r for r in ir.find(self.family, ir.Ref) if r.symbol is symbol]
        starts = {self.range(each.span)[0] for each in [symbol, *uses]}
        source = self.source
        for start in sorted(starts, reverse=True):
            start = source.index(symbol.name, start)
            source = source[:start] + name + source[start + len(symbol.name) :]
        return source


def _bare(text):
    return re.sub(r"[\s()]", "", text)


def layout(spec):
    yield "# A comment.\n\n" + spec.source.replace("\nplay:", "\n\n\n# Another.\nplay:  # here")
    yield re.sub(r"(?m)^ +", lambda found: " " * (len(found[0]) // 2), spec.source)
    yield spec.source.replace("\n", "  \n").rstrip()


def local_renamed(spec):
    revealed = {reveal.target.symbol for reveal in ir.find(spec.family, ir.Reveal)}
    for define in ir.find((spec.family.probes, spec.family.play), ir.Define):
        if define.symbol not in revealed:
            yield spec.renamed(define.symbol, "renamed_")


def index_renamed(spec):
    quiet = [loop for loop in ir.find(spec.family, ir.Loop) if not ir.find(loop, ir.Decision)]
    symbols = [loop.over for loop in quiet if isinstance(loop.over, ir.Symbol)]
    symbols += [index for node in ir.find(spec.family, ir.Reduce) for index in ir.indexes_of(node)]
    revealed = {reveal.target.symbol for reveal in ir.find(spec.family, ir.Reveal)}
    yield from (spec.renamed(s, "each_") for s in symbols if s.name and s not in revealed)


def operands_commuted(spec):
    for node, a, sign, b in spec.binaries("+", "*"):
        yield spec.replaced(node, f"({b} {sign} {a})")
    for node in ir.find(spec.family, ir.Call):
        if node.function in ("min", "max") and len(ir.find(node, ir.Draw)) < 2:
            texts = [spec.text(operand) for operand in node.operands]
            if spec.reads_as(node, node.function, ",".join(texts)):
                yield spec.replaced(node, f"{node.function}({', '.join(texts[::-1])})")


def subtraction_turned(spec):
    for node, a, _, b in spec.binaries("-"):
        yield spec.replaced(node, f"(-{b} + {a})")


def product_distributed(spec):
    sums = {id(node): (a, sign, b) for node, a, sign, b in spec.binaries("+", "-")}
    for node, a, _, _ in spec.binaries("*"):
        if id(node.operands[1]) in sums and not ir.find(node.operands[0], ir.Draw):
            x, sign, y = sums[id(node.operands[1])]
            yield spec.replaced(node, f"({a} * {x} {sign} {a} * {y})")


def comparison_flipped(spec):
    for node, a, sign, b in spec.binaries(*FLIPPED):
        yield spec.replaced(node, f"({b} {FLIPPED[sign]} {a})")


def comparison_negated(spec):
    for node, a, sign, b in spec.binaries(*NEGATED):
        yield spec.replaced(node, f"(not {a} {NEGATED[sign]} {b})")


def comparison_rearranged(spec):
    for node, a, sign, b in spec.binaries(*FLIPPED):
        if all(operand.type.numeric for operand in node.operands):
            yield spec.replaced(node, f"({a} - {b} {sign} 0)")
        if sign == "<=" and all(operand.type == ir.INT for operand in node.operands):
            yield spec.replaced(node, f"({a} < {b} + 1)")


def de_morgan(spec):
    for node in ir.find(spec.family, ir.Logic):
        texts = [spec.text(operand) for operand in node.operands]
        if spec.reads_as(node, node.operator.join(texts)):
            dual = " or " if node.operator == "and" else " and "
            yield spec.replaced(node, f"(not ({dual.join(f'not ({t})' for t in texts)}))")


def conditional_swapped(spec):
    for node in ir.find(spec.family, ir.Conditional):
        then, test, otherwise = map(spec.text, (node.then, node.test, node.otherwise))
        if spec.reads_as(node, then, "if", test, "else", otherwise):
            yield spec.replaced(node, f"(({otherwise}) if not ({test}) else ({then}))")


def branches_swapped(spec):
    for node in ir.find(spec.family, ir.If):
        if len(node.arms) == 1 and node.otherwise:
            (arm,), indent = node.arms, spec.indent(node)
            first, middle = spec.extent(arm)
            if spec.lines[middle].strip() != "else:":
                continue
            last = middle + 1
            while spec.lines[last:] and spec.lines[last].startswith(f"{indent} "):
                last += 1
            then, otherwise = spec.lines[arm.span.end_line : middle], spec.lines[middle + 1 : last]
            test = f"{indent}if not ({spec.text(arm.test)}):"
            yield spec.spliced(first, last, test, *otherwise, f"{indent}else:", *then)


def update_spelt_out(spec):
    for node in ir.find(spec.family, ir.Update):
        target, value = spec.text(node.target), spec.text(node.value)
        if node.operator != "=" and node.target.symbol.kind != "total":
            yield spec.replaced(node, f"{target} = {target} {node.operator[0]} ({value})")
        elif node.operator != "=":
            yield spec.replaced(node, f"{target} {'-+'[node.operator == '-=']}= -({value})")


def array_as_generator(spec):
    for node in ir.find(spec.family, ir.Reduce):
        whole = isinstance(node.body, ir.Ref) and len(node.clauses) == 1
        if whole and spec.reads_as(node, node.function, name := node.body.symbol.name):
            over = node.clauses[0].over.name
            yield spec.replaced(node, f"{node.function}({name}[each_] for each_ in {over})")


def let_extracted(spec):
    # A comparison that is stored is a kink, which a spec with squares may not have.
    has_squares = any("**" in line for line in spec.lines) and any(
        argument.symbol.type == ir.REAL for argument in ir.find(spec.family.play, ir.Argument)
    )
    for node in ir.find(spec.family.play, ir.Statement):
        match node:
            case ir.Update() if not spec.reads_as(node.value, spec.text(node)):
                part = node.value
            case ir.Require() if not has_squares:
                part = node.test
            case ir.If():
                part = node.arms[0].test
            case _:
                continue
        lines = spec.replaced(part, "(part_)").split("\n")
        lines.insert(node.span.line - 1, f"{spec.indent(node)}let part_ = ({spec.text(part)})")
        yield "\n".join(lines)


def let_inlined(spec):
    for block in spec.blocks():
        for k, node in enumerate(block):
            if not isinstance(node, ir.Define) or node.symbol.kind != "let" or node.symbol.axes:
                continue
            rest = block[k + 1 :]
            last = max((n for n, s in enumerate(rest) if node.symbol in ir.mentions(s)), default=0)
            # A simple update reads its value before it writes.
            between = rest[: last + (not rest or not isinstance(rest[last], ir.Update))]
            written = {update.target.symbol for update in ir.find(between, ir.Update)}
            by_name = (*ir.find(rest, ir.Text), *(r.target for r in ir.find(rest, ir.Reveal)))
            shadows = {s.name for s in ir.bound_in(rest)} & {s.name for s in ir.mentions(node)}
            unsafe = written & ir.mentions(node) or node.symbol in ir.mentions(by_name) or shadows
            if not (unsafe or can_fault(node) or node.span.end_line > node.span.line or not rest):
                value = spec.text(node).partition("=")[2].strip()
                lines = spec.renamed(node.symbol, f"({value})").split("\n")
                yield "\n".join(lines[: node.span.line - 1] + lines[node.span.line :])


def _swapped(spec, a, b):
    first, (start, last) = a.span.line, spec.extent(b)
    return spec.spliced(
        first, last, *spec.lines[start - 1 : last], *spec.lines[first - 1 : start - 1]
    )


def declarations_swapped(spec):
    defines = sorted((*spec.family.drawn, *spec.family.initial), key=lambda define: define.span)
    for a, b in pairwise(defines):
        adjacent = spec.extent(a)[1] + 1 == b.span.line
        levels = tuple(level.overrides for level in spec.family.levels)
        words = set(TOKEN.findall(spec.text(b))) | {s.name for s in ir.mentions(levels)}
        if adjacent and words.isdisjoint({a.symbol.name, *a.symbol.members}):
            yield _swapped(spec, a, b)


def statements_swapped(spec):
    def writes(node):
        return node.symbol if isinstance(node, ir.Define) else node.target.symbol

    for block in spec.blocks():
        for a, b in pairwise(block):
            simple = all(isinstance(s, ir.Define | ir.Update | ir.Reveal) for s in (a, b))
            if simple and writes(a) not in ir.mentions(b) and writes(b) not in ir.mentions(a):
                yield _swapped(spec, a, b)


REWRITES = [
    layout, local_renamed, index_renamed, operands_commuted, subtraction_turned,
    product_distributed, comparison_flipped, comparison_negated, comparison_rearranged, de_morgan,
    conditional_swapped, branches_swapped, update_spelt_out, array_as_generator, let_extracted,
    let_inlined, declarations_swapped, statements_swapped,
]  # fmt: skip


def rewrites(source):
    spec = Spec(source)
    for rewrite in REWRITES:
        for k, text in enumerate(rewrite(spec)):
            yield f"{rewrite.__name__} {k}", text
