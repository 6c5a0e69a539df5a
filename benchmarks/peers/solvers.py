"""Solver set-up that all peers share."""

from typing import Any

import didppy as dp
import pyomo.environ as pyo
from pyomo.contrib.solver.solvers.highs import Highs

Data = dict[str, Any]

HIGHS_OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "mip_rel_gap": 0.0,
    # On models this small and tight, presolve and heuristics cost more than they save.
    "presolve": "off",
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_allow_restart": False,
}


def solve_pyomo(model: pyo.ConcreteModel, **options: Any) -> float:
    """Return the optimum that HiGHS proves, with `options` laid over the shared ones."""
    results = Highs().solve(
        model,
        load_solutions=False,
        raise_exception_on_nonoptimal_result=True,
        solver_options=HIGHS_OPTIONS | options,
    )
    return float(results.incumbent_objective)


def solve_didppy(model: dp.Model, solver: Any = dp.CAASDy) -> float:
    """Return the optimum that A* proves; with tight bounds it beats didppy's anytime solvers."""
    # The default reserves a million states, which takes longer than most of these searches.
    solution = solver(model, quiet=True, initial_registry_capacity=1024).search()
    if not solution.is_optimal:
        raise RuntimeError("didppy did not prove an optimum")
    return float(solution.cost)


def sweep_didppy(model: dp.Model) -> float:
    """With no useful dual bound, breadth-first search wins: it expands no state twice."""
    return solve_didppy(model, dp.BreadthFirstSearch)
