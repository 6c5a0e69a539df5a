"""The didppy solver for models in stages that have no useful dual bound."""

import didppy as dp


def sweep_didppy(model: dp.Model) -> float:
    """Return the optimum of a breadth-first search, which expands no state twice as A* would."""
    solution = dp.BreadthFirstSearch(model, quiet=True, initial_registry_capacity=1024).search()
    if not solution.is_optimal:
        raise RuntimeError("didppy did not prove an optimum")
    return float(solution.cost)
