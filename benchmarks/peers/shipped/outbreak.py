"""The firefighter problem on a directed graph, once for each wave."""

from collections import Counter

import didppy as dp

from ..solvers import Data, solve_didppy


def with_didppy(data: Data) -> float:
    """Seal a town a day. Waves differ only in their origin, so one model serves them all."""
    towns, days = range(data["Town"]), data["Day"]

    model = dp.Model()
    town = model.add_object_type(len(towns))
    day = model.add_int_var(target=0)
    infected = model.add_set_var(town, target=[])
    at_risk = model.add_set_var(town, target=[])  # neither infected nor sealed
    people = model.add_int_table(data["people"])
    contacts = [[b for b in towns if row[b]] for row in data["contact"]]
    reached = model.add_set_table(contacts, object_type=town).union(infected)
    exposed = model.add_set_state_fun(reached & at_risk)
    model.add_base_case([day == days])
    model.add_base_case([exposed.is_empty()])
    for k in towns:
        caught = exposed.remove(k)
        model.add_transition(
            dp.Transition(
                name=f"seal {k}",
                cost=people[caught] + dp.IntExpr.state_cost(),
                preconditions=[at_risk.contains(k)],
                effects=[
                    (day, day + 1),
                    (infected, infected | caught),
                    (at_risk, (at_risk - exposed).remove(k)),
                ],
            )
        )
    model.add_dual_bound(0)

    cases = 0.0
    for name, waves in Counter(data["origin"]).items():
        origin = int(name.removeprefix("town_")) - 1
        model.set_target(infected, [origin])
        model.set_target(at_risk, [k for k in towns if k != origin])
        cases += waves * (data["people"][origin] + solve_didppy(model))
    return cases
