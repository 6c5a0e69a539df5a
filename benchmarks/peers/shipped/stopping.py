"""Selling several units to a known sequence of offers, with a fee for each one declined."""

import didppy as dp

from ..solvers import Data, sweep_didppy


def with_didppy(data: Data) -> float:
    """Take or decline each offer. Units are not a resource: selling the last one ends the fees."""
    model = dp.Model(maximize=True, float_cost=True)
    step = model.add_element_var(model.add_object_type(data["Step"] + 1), target=0)
    unsold = model.add_int_var(target=data["units"])
    offer = model.add_float_table(data["offer"])[step]
    model.add_base_case([step == data["Step"]])
    model.add_base_case([unsold == 0])

    onward, future = (step, step + 1), dp.FloatExpr.state_cost()
    model.add_transition(
        dp.Transition(name="take", cost=offer + future, effects=[onward, (unsold, unsold - 1)])
    )
    model.add_transition(
        dp.Transition(name="decline", cost=-data["fee"] + future, effects=[onward])
    )
    return sweep_didppy(model)
