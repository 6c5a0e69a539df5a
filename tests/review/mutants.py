"""Small edits to a spec's text, most of which change what it means."""

import re

from vhd.compiler.check import check_source

TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|#.*|\d+\.\d+|\w+|[-+<>=!]=|\*\*|//|\S')
SWAPS = {
    "<": ["<=", ">"], "<=": ["<", ">="], ">": [">=", "<"], ">=": [">", "<="], "==": ["!="],
    "!=": ["=="], "+": ["-"], "-": ["+"], "*": ["+"], "/": ["*"], "//": ["%"], "%": ["//"],
    "+=": ["-=", "="], "-=": ["+="], "min": ["max"], "max": ["min"], "sum": ["max"],
    "argmin": ["argmax"], "argmax": ["argmin"], "any": ["all"], "all": ["any"], "and": ["or"],
    "or": ["and"], "not": [""], "true": ["false"], "false": ["true"], "first": ["last"],
    "last": ["first"], "floor": ["ceil"], "ceil": ["floor"], "round": ["floor"], "abs": [""],
    "break": ["stop"], "stop": ["break"], "visible": ["hidden"], "hidden": ["visible"],
    "maximize": ["minimize"], "minimize": ["maximize"], "uniform": ["normal"],
}  # fmt: skip


def mutants(source):
    """Pairs of a label and a source, which may not compile."""
    family, lines = check_source(source, "<spec>"), source.split("\n")
    values = family.declared("param", "state", "total")
    twins = {
        a.name: [b.name for b in values if b is not a and (a.axes, a.type) == (b.axes, b.type)][:2]
        for a in values
    }
    hidden = [symbol.name for symbol in values if not symbol.visible]

    def edited(k, *replacement, drop=1):
        return "\n".join([*lines[:k], *replacement, *lines[k + drop :]])

    for k, line in enumerate(lines):
        code = line.strip()
        if not code or code[0] in '"#':
            continue
        for token in TOKEN.finditer(line):
            for other in _replacements(token[0], twins):
                changed = line[: token.start()] + other + line[token.end() :]
                yield f"{k + 1}:{token.start() + 1} {token[0]} to {other}", edited(k, changed)
        yield f"{k + 1} deleted", edited(k)
        if indent := line[: len(line) - len(line.lstrip())]:
            yield f"{k + 1} doubled", edited(k, line, line)
            yield f"{k + 1} dedented", edited(k, line[4:])
            yield f"{k + 1} indented", edited(k, f"    {line}")
            if lines[k + 1 :] and lines[k + 1].strip():
                yield f"{k + 1} swapped with the next", edited(k, lines[k + 1], line, drop=2)
            if hidden and k % 3 == 0:
                leak = f"{indent}reveal {hidden[k % len(hidden)]}"
                yield f"{k + 1} leaks", edited(k, leak, line)


def _replacements(token, twins):
    if token.isdigit():
        return [str(int(token) + 1), *[str(int(token) - 1)] * (token != "0")]
    if re.fullmatch(r"\d+\.\d+", token):
        return [f"{float(token) * 1.25 + 0.01:.3f}"]
    return SWAPS.get(token) or twins.get(token, [])
