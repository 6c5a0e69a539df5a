"""Search with inspection fees. With the worths known, only the option taken is inspected."""

import didppy as dp

from ..solvers import Data, sweep_didppy


def with_didppy(data: Data) -> float:
    """Inspect and take one option a round."""
    model = dp.Model(maximize=True, float_cost=True)
    turn = model.add_element_var(model.add_object_type(data["Round"] + 1), target=0)
    worth = model.add_float_table(data["worth"])
    model.add_base_case([turn == data["Round"]])
    for o, fee in enumerate(data["fee"]):
        model.add_transition(
            dp.Transition(
                name=f"take {o}",
                cost=(worth[turn, o] - fee) + dp.FloatExpr.state_cost(),
                effects=[(turn, turn + 1)],
            )
        )
    return sweep_didppy(model)
