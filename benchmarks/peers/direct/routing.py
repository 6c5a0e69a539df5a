"""One capacitated round a day, with backlog."""

from typing import NamedTuple

import didppy as dp

from ..solvers import Data, solve_didppy


class Van(NamedTuple):
    """A model with no dual bound yet, and what a bound may read. The depot is the last place."""

    model: dp.Model
    day: dp.ElementVar
    at: dp.ElementVar
    waits: list[dp.FloatExpr]
    legs: list[list[float]]


def with_didppy(data: Data) -> float:
    model = van_model(data).model
    model.add_dual_bound(0.0)
    return solve_didppy(model)


def van_model(data: Data) -> Van:
    """Visit one site at a time or end the day, with backlogs, load and stops as resources."""
    n, horizon, capacity = data["Site"], data["Day"], data["capacity"]
    sites, depot = range(n), n
    legs = [[*row, back] for row, back in zip(data["distance"], data["from_depot"], strict=True)]
    legs.append([*data["from_depot"], 0])
    queue = data.get("queue")  # where there is one, orders beyond it lapse

    model = dp.Model(float_cost=True)
    day = model.add_element_var(model.add_object_type(horizon + 1), target=0)
    at = model.add_element_var(model.add_object_type(n + 1), target=depot)
    opening = [row[0] if queue is None else min(queue, row[0]) for row in data["demand"]]
    backlog = [model.add_int_resource_var(target=units, less_is_better=True) for units in opening]
    load = model.add_int_resource_var(target=capacity, less_is_better=False)
    stops = model.add_int_resource_var(target=0, less_is_better=True)
    distance = model.add_float_table(legs)
    model.add_base_case([day == horizon])

    for s in sites:
        delivered = dp.min(backlog[s], load)
        model.add_transition(
            dp.Transition(
                name=f"visit {s}",
                cost=distance[at, s] + dp.FloatExpr.state_cost(),
                preconditions=[stops < n, at != s],
                effects=[
                    (at, s),
                    (stops, stops + 1),
                    (load, load - delivered),
                    (backlog[s], backlog[s] - delivered),
                ],
            )
        )
    waits = [float(data["penalty"][s]) * backlog[s] for s in sites]
    morning = [backlog[s] + model.add_int_table([*data["demand"][s][1:], 0])[day] for s in sites]
    if queue is not None:
        morning = [dp.min(queue, units) for units in morning]
    model.add_transition(
        dp.Transition(
            name="end day",
            cost=sum(waits, distance[at, depot]) + dp.FloatExpr.state_cost(),
            effects=[
                (day, day + 1),
                (at, depot),
                (stops, 0),
                (load, capacity),
                *zip(backlog, morning, strict=True),
            ],
        )
    )
    return Van(model, day, at, waits, legs)
