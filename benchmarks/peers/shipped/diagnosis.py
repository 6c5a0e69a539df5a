"""Replace parts or pay their claims. With the faults known, no test is needed."""

import didppy as dp

from ..solvers import Data, sweep_didppy


def with_didppy(data: Data) -> float:
    """Replace or keep one part of one machine at a time."""
    claims = [data["claim"][p] * bad for row in data["faulty"] for p, bad in enumerate(row)]

    model = dp.Model()
    step = model.add_element_var(model.add_object_type(len(claims) + 1), target=0)
    model.add_base_case([step == len(claims)])
    for name, charges in (("replace", data["price"] * data["Machine"]), ("keep", claims)):
        model.add_transition(
            dp.Transition(
                name=name,
                cost=model.add_int_table(charges)[step] + dp.IntExpr.state_cost(),
                effects=[(step, step + 1)],
            )
        )
    return sweep_didppy(model)
