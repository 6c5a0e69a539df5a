"""Warnings: what is legal, but is seldom what the author meant. Each errs toward silence."""

from vhd.compiler import ir
from vhd.compiler.check.advice.digits import endless_digits
from vhd.compiler.check.advice.prospects import hopeless_sizes
from vhd.compiler.check.advice.slips import counted_from_zero, false_placeholders, outgrown_tables
from vhd.compiler.check.advice.usage import undescribed, unlearnable, unused
from vhd.compiler.errors import Diagnostic

ADVISERS = (
    unused,
    unlearnable,
    endless_digits,
    undescribed,
    hopeless_sizes,
    counted_from_zero,
    outgrown_tables,
    false_placeholders,
)


def find_warnings(family: ir.Family) -> list[Diagnostic]:
    """For a family with no errors."""
    advice = {each for adviser in ADVISERS for each in adviser(family)}
    return sorted(Diagnostic(*each, severity="warning") for each in advice)
