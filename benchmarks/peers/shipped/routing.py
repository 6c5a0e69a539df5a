"""One capacitated round a day, with a backlog that is capped at each site."""

import didppy as dp

from ..direct.routing import van_model
from ..solvers import Data, solve_didppy


def with_didppy(data: Data) -> float:
    """Each day, a site with orders is either driven to, by its shortest leg at best, or waits."""
    model, day, at, waits, legs = van_model(data)
    horizon, depot, queue = data["Day"], data["Site"], data["queue"]
    entry = [float(min(row[:b] + row[b + 1 :])) for b, row in enumerate(legs)]
    fresh = [
        sum(min(entry[s], data["penalty"][s] * min(queue, units)) for s, units in enumerate(orders))
        for orders in zip(*data["demand"], strict=True)
    ]
    later = model.add_float_table([sum(fresh[t + 1 :]) for t in range(horizon + 1)])
    today = sum(map(dp.min, waits, entry), (at == depot).if_then_else(0.0, entry[depot]))
    model.add_dual_bound((day == horizon).if_then_else(0.0, today + later[day]))
    return solve_didppy(model)
