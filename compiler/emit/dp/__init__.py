"""Writes `dp.py`: `play` as a forward sweep over states and options."""

from vhd.compiler import ir
from vhd.compiler.emit.dp.stages import Stages
from vhd.compiler.emit.python import imports
from vhd.compiler.emit.templates import render


def dp_module(family: ir.Family) -> str:
    real = [a for tool in family.actions for a in tool.arguments if a.symbol.type == ir.REAL]
    if real:
        return render("dp.py", family=family.name, real=real[0])
    writer = Stages(family)
    body = writer.sweep()
    parts = {"sweep": body, "weak": writer.has_weak_milp, **imports(body)}
    return render("dp.py", family=family.name, real=None, **parts)
