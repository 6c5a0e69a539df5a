"""One capacitated round a day, with backlog.

A visit delivers all it can, so a round clears a set of sites, leaves what it has at one more, and
drives home. Both models choose among such rounds, each priced once at its cheapest walk. Whatever
that walk drops on its way home is ignored, which is safe because less backlog never costs more.
There are n * 2 ** (n - 1) rounds, which suits up to about ten sites.
"""

from functools import reduce
from math import inf
from operator import add
from typing import NamedTuple

import didppy as dp
import pyomo.environ as pyo

from ..solvers import Data, solve_didppy, solve_pyomo


class Round(NamedTuple):
    cleared: tuple[int, ...]
    last: int
    cost: float


def with_pyomo(data: Data) -> float:
    """Pick at most one round a day; `serve[s, u, t]` is ordered on day u and delivered on day t."""
    sites, days = range(data["Site"]), range(data["Day"])
    demand, penalty, capacity = data["demand"], data["penalty"], data["capacity"]
    rounds = _rounds(data)
    fitting = [
        [k for k, r in enumerate(rounds) if sum(demand[s][t] for s in r.cleared) <= capacity]
        for t in days
    ]
    orders = [(s, u) for s in sites for u in days if demand[s][u]]

    m = pyo.ConcreteModel()
    m.drive = pyo.Var([(t, k) for t in days for k in fitting[t]], domain=pyo.Binary)
    m.clears = pyo.Var(sites, days, domain=pyo.Binary)
    m.visits = pyo.Var(sites, days, domain=pyo.Binary)
    m.serve = pyo.Var([(s, u, t) for s, u in orders for t in days[u:]], bounds=(0, None))
    m.rows = pyo.ConstraintList()
    for t in days:
        today = [(rounds[k], m.drive[t, k]) for k in fitting[t]]
        out = pyo.quicksum(x for _, x in today)
        m.rows.add(out <= 1)
        m.rows.add(pyo.quicksum(m.serve[s, u, t] for s, u in orders if u <= t) <= capacity * out)
        for s in sites:
            m.rows.add(m.clears[s, t] == pyo.quicksum(x for r, x in today if s in r.cleared))
            ends_here = pyo.quicksum(x for r, x in today if r.last == s)
            m.rows.add(m.visits[s, t] == m.clears[s, t] + ends_here)
    for s, u in orders:
        served = 0
        for t in days[u:]:
            served = served + m.serve[s, u, t]
            m.rows.add(m.serve[s, u, t] <= demand[s][u] * m.visits[s, t])
            m.rows.add(served >= demand[s][u] * m.clears[s, t])
        m.rows.add(served <= demand[s][u])
    m.cost = pyo.Objective(
        expr=pyo.quicksum(rounds[k].cost * x for (_, k), x in m.drive.items())
        + sum(penalty[s] * len(days[u:]) * demand[s][u] for s, u in orders)
        - pyo.quicksum(penalty[s] * len(days[t:]) * x for (s, _, t), x in m.serve.items())
    )
    return solve_pyomo(m)


def with_didppy(data: Data) -> float:
    """One transition per round, over the morning's backlogs, of which less is better."""
    sites, horizon = range(data["Site"]), data["Day"]
    demand, penalty, capacity = data["demand"], data["penalty"], data["capacity"]
    rounds = _rounds(data)

    model = dp.Model(float_cost=True)
    day = model.add_element_var(model.add_object_type(horizon + 1), target=0)
    amounts = range(max(map(sum, demand)) + 1)
    units = model.add_object_type(len(amounts))
    carried = [model.add_element_resource_var(units, target=0, less_is_better=True) for _ in sites]
    backlog = [carried[s] + model.add_element_table(demand[s])[day] for s in sites]
    charge = [model.add_float_table([float(p * k) for k in amounts]) for p in penalty]
    model.add_base_case([day == horizon])

    # Building expressions outweighs the search, so rounds share them wherever they can.
    waits = [charge[s][backlog[s]] for s in sites]
    tomorrow, future = (day, day + 1), dp.FloatExpr.state_cost()
    nothing, full = dp.ElementExpr(0), dp.ElementExpr(capacity)
    model.add_transition(
        dp.Transition(
            name="stay",
            cost=reduce(add, waits) + future,
            effects=[tomorrow, *zip(carried, backlog, strict=True)],
        )
    )
    for k, (cleared, last, travel) in enumerate(rounds):
        wanted = reduce(add, (backlog[s] for s in cleared), backlog[last])
        short = dp.max(wanted, full) - full
        left = [short if s == last else nothing if s in cleared else backlog[s] for s in sites]
        skipped = (waits[s] for s in sites if s != last and s not in cleared)
        model.add_transition(
            dp.Transition(
                name=f"round {k}",
                cost=reduce(add, skipped, charge[last][short]) + travel + future,
                preconditions=[short < backlog[last]],
                effects=[tomorrow, *zip(carried, left, strict=True)],
            )
        )

    bound = dp.FloatExpr(0)
    for s, fee in enumerate(_fees(rounds, len(sites))):
        bound += model.add_float_table(_site_bound(demand[s], penalty[s], fee))[day, carried[s]]
    model.add_dual_bound(bound)
    return solve_didppy(model)


def _rounds(data: Data) -> list[Round]:
    """Price every round by Held-Karp over walks, since a detour through any site may be shorter."""
    n, distance, depot = data["Site"], data["distance"], data["from_depot"]
    sites = range(n)
    # The cheapest way home from each site, by the number of visits to spare.
    home = [depot]
    for _ in range(n - 1):
        home.append([min(depot[a], *map(add, distance[a], home[-1])) for a in sites])

    reached: dict[tuple[int, int], float] = {}
    priced: dict[tuple[int, int], float] = {}
    walks = {(0, s): depot[s] for s in sites}
    for spare in reversed(range(n)):
        longer: dict[tuple[int, int], float] = {}
        for (passed, at), cost in walks.items():
            if not passed >> at & 1:
                priced[passed, at] = min(priced.get((passed, at), inf), cost + home[spare][at])
            seen = passed | 1 << at
            # More visits to the same place are worth extending only if they cost less.
            if cost < reached.get((seen, at), inf):
                reached[seen, at] = cost
                for s in sites:
                    if s != at and cost + distance[at][s] < longer.get((seen, s), inf):
                        longer[seen, s] = cost + distance[at][s]
        walks = longer
    return [
        Round(tuple(s for s in sites if passed >> s & 1), last, cost)
        for (passed, last), cost in priced.items()
    ]


def _fees(rounds: list[Round], n: int) -> list[float]:
    """Give each site a fee per visit, such that no round costs less than its sites' fees."""
    stops = [({*r.cleared, r.last}, r.cost) for r in rounds]
    solo = [min(cost for visited, cost in stops if s in visited) for s in range(n)]
    scale = min(cost / (sum(solo[s] for s in visited) or 1) for visited, cost in stops)
    return [scale * cost for cost in solo]


def _site_bound(demand: list[int], penalty: float, fee: float) -> list[list[float]]:
    """One site's least cost by day and units carried, if the fee buys an unlimited delivery."""
    table = [[0.0] * (sum(demand) + 1)]
    for units in reversed(demand):
        later = table[-1]
        waits = [penalty * k + later[k] for k in range(units, len(later))]
        table.append([min(fee + later[0], wait) for wait in waits] + [0.0] * units)
    return table[::-1]
