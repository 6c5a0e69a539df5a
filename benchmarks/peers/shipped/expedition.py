"""A shortest path across a grid, in a limited number of steps."""

import didppy as dp

from ..solvers import Data, solve_didppy


def with_didppy(data: Data) -> float:
    """One step at a time, with the steps left as a resource."""
    height, edge = data["Row"], data["Column"] - 1
    effort_of = dict(zip(data["Ground"], data["effort"], strict=True))
    efforts = [[effort_of[kind] for kind in line] for line in data["ground"]]

    model = dp.Model()
    row = model.add_element_var(model.add_object_type(height), target=(height - 1) // 2)
    column = model.add_element_var(model.add_object_type(edge + 1), target=0)
    steps = model.add_int_resource_var(target=data["steps"], less_is_better=False)
    effort = model.add_int_table(efforts)
    model.add_base_case([column == edge])
    for name, on_grid, r, c in (
        ("north", row > 0, row - 1, column),
        ("east", column < edge, row, column + 1),
        ("south", row < height - 1, row + 1, column),
        ("west", column > 0, row, column - 1),
    ):
        model.add_transition(
            dp.Transition(
                name=name,
                cost=effort[r, c] + dp.IntExpr.state_cost(),
                preconditions=[on_grid, steps > 0],
                effects=[(row, r), (column, c), (steps, steps - 1)],
            )
        )

    # Every column to the east must be entered, at its easiest square at best.
    easiest = [min(squares) for squares in zip(*efforts, strict=True)]
    ahead = model.add_int_table([sum(easiest[c + 1 :]) for c in range(edge + 1)])
    model.add_dual_bound(ahead[column])
    return solve_didppy(model)
