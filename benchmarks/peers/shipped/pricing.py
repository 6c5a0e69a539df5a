"""Dynamic pricing of a fixed stock, where a rise over last week's price puts buyers off."""

import didppy as dp
import numpy as np

from ..solvers import Data, sweep_didppy


def with_didppy(data: Data) -> float:
    """Post one price a week. Stock is not a resource: comparing costs more than it saves."""
    weeks, salvage = data["Week"], data["salvage"]
    prices = np.arange(1, data["ceiling"] + 1)
    felt = prices[:, None] + data["resentment"] * np.maximum(0, prices[:, None] - prices)
    share = 1 / (1 + np.exp((felt - data["going"]) / data["tolerance"]))
    # By price, last week's price and week. Halves round up.
    buyers = np.floor(share[:, :, None] * data["crowd"] + 0.5).astype(int)

    model = dp.Model(maximize=True, float_cost=True)
    week = model.add_element_var(model.add_object_type(weeks + 1), target=0)
    posted = model.add_element_var(model.add_object_type(len(prices)), target=len(prices) - 1)
    stock = model.add_int_var(target=data["supply"])
    model.add_base_case([week == weeks])
    model.add_base_case([stock == 0])
    # A sale is worth its price less the salvage that it forgoes.
    for k, margin in enumerate((prices - float(salvage)).tolist()):
        sold = dp.min(stock, model.add_int_table(buyers[k].tolist())[posted, week])
        model.add_transition(
            dp.Transition(
                name=f"post {k + 1}",
                cost=margin * sold + dp.FloatExpr.state_cost(),
                effects=[(week, week + 1), (posted, k), (stock, stock - sold)],
            )
        )
    return salvage * data["supply"] + sweep_didppy(model)
