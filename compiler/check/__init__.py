"""Parsed lines to a checked, typed IR."""

from vhd.compiler import ir
from vhd.compiler.check.control import check_control
from vhd.compiler.check.declarations import lower_family
from vhd.compiler.check.flow import check_flow
from vhd.compiler.check.reads import check_reads
from vhd.compiler.check.solvable import check_solvable
from vhd.compiler.errors import CompileError, Report, Span
from vhd.compiler.syntax.parser import parse

MAX_SOURCE_CHARACTERS = 1_000_000
CHECKS = (check_reads, check_control, check_flow, check_solvable)


def check_source(source: str, path: str) -> ir.Family:
    report = Report(set())
    if len(source) > MAX_SOURCE_CHARACTERS:
        message = f"the spec is longer than {MAX_SOURCE_CHARACTERS:,} characters"
        report.error(Span(1, 1, 1, 1), message, "give large tables as data, with --data")
        raise CompileError(sorted(report.found), path, source[:80])
    family = lower_family(parse(source, report), report)
    for check in CHECKS:
        check(family, report)
    if report.found:
        raise CompileError(sorted(report.found), path, source)
    return family
