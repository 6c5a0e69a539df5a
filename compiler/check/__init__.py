"""Parsed lines to a checked, typed IR."""

from typing import NamedTuple

from vhd.compiler import ir
from vhd.compiler.check.control import check_control
from vhd.compiler.check.declarations import lower_family
from vhd.compiler.check.depth import check_depth
from vhd.compiler.check.flow import check_flow
from vhd.compiler.check.reads import check_reads
from vhd.compiler.check.scope import Scope
from vhd.compiler.check.solvable import check_solvable
from vhd.compiler.errors import START, Abandoned, CompileError, Diagnostic, Report, Span
from vhd.compiler.syntax.parser import parse

CHECKS = (check_depth, check_reads, check_control, check_flow, check_solvable)


class Analysis(NamedTuple):
    """All that could be learnt of a spec, which may have errors."""

    family: ir.Family | None
    errors: list[Diagnostic]
    meanings: dict[Span, ir.Symbol]


def analyse(source: str) -> Analysis:
    report, family = Report(), None
    scope = Scope(report)
    try:
        lines = parse(source, report)
        if lines or not report.found:
            family = lower_family(lines, scope)
            for check in CHECKS:
                check(family, report)
    except Abandoned:
        pass
    except RecursionError:
        report.found.add(Diagnostic(START, "an expression in this spec is nested too deeply"))
    return Analysis(family, sorted(report.found), scope.meanings)


def check_source(source: str, path: str) -> ir.Family:
    family, errors, _ = analyse(source)
    if errors:
        raise CompileError(errors, path, source)
    assert family
    return family
