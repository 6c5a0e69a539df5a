"""The lowered model as a Pyomo model: the same variables and rows that HiGHS is given."""

import operator
from collections import defaultdict
from typing import Any

import pyomo.environ as pyo

from vhd.compiler.support.milp.builder import Lowered, Row
from vhd.compiler.support.milp.matrices import Matrices
from vhd.compiler.support.milp.quadratic import checked_curvatures
from vhd.compiler.support.milp.variables import Variable

_COMPARE = {"<=": operator.le, "==": operator.eq, ">=": operator.ge}


def to_pyomo(name: str, lowered: Lowered) -> Any:
    """Refuses what the engine does: Pyomo and HiGHS would take it, and report a wrong optimum."""
    if lowered.variables:
        matrices = Matrices(lowered, rescale=False)
        if lowered.products:
            checked_curvatures(matrices)
    model = pyo.ConcreteModel(name)

    def add(stem: str, component: Any) -> Any:
        while hasattr(model, stem):
            stem += "_"
        model.add_component(stem, component)
        return component

    families: dict[tuple[str, int], list[Variable]] = defaultdict(list)
    for variable in lowered.variables:
        stem = variable.name if variable.index else f"{variable.name}_line_{variable.line}"
        families[stem, len(variable.index)].append(variable)
    exported: dict[Variable, Any] = {}
    for (stem, _), variables in families.items():
        indexes = [variable.index or (k,) for k, variable in enumerate(variables, start=1)]
        component = add(stem, pyo.Var(indexes))
        for index, variable in zip(indexes, variables):
            exported[variable] = cell = component[index]
            if variable.integer:
                cell.domain = pyo.Binary if variable.declared == (0, 1) else pyo.Integers
            cell.bounds = variable.declared

    def expression(terms: dict[Variable, Any]) -> Any:
        return pyo.quicksum(weight * exported[variable] for variable, weight in terms.items())

    groups: dict[tuple[int, str], list[Row]] = defaultdict(list)
    for row in lowered.rows:
        groups[row.line, row.label].append(row)
    for (line, label), rows in sorted(groups.items()):
        stem = label if label in ("require", "one_action", "one_member") else f"define_{label}"
        constraints = add(f"{stem}_line_{line}", pyo.ConstraintList())
        for row in rows:
            constraints.add(_COMPARE[row.sense](expression(row.terms), row.limit))
    squares = (weight * expression(a) * expression(b) for weight, a, b in lowered.products)
    objective = expression(lowered.objective) + sum(squares) + lowered.constant
    add(
        "objective",
        pyo.Objective(expr=objective, sense=pyo.maximize if lowered.maximize else pyo.minimize),
    )
    return model
