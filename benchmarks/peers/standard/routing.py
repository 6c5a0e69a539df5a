"""One capacitated round a day, with backlog.

A round is a walk, not a tour: distances are rounded, so a detour through any site may be shorter.
"""

import math

import didppy as dp
import pyomo.environ as pyo

from ..direct.routing import van_model
from ..solvers import Data, solve_didppy, solve_pyomo


def with_pyomo(data: Data) -> float:
    """A walk a day, indexed by stop; `serve[s, u, t]` is ordered on day u and delivered on t."""
    sites, days = range(data["Site"]), range(data["Day"])
    demand, penalty, depot = data["demand"], data["penalty"], data["from_depot"]
    stops = range(data["Site"])
    arcs = [(a, b) for a in sites for b in sites if a != b]
    orders = [(s, u) for s in sites for u in days if demand[s][u]]

    m = pyo.ConcreteModel()
    m.at = pyo.Var(days, stops, sites, domain=pyo.Binary)
    m.drive = pyo.Var(days, stops[1:], arcs, bounds=(0, 1))
    m.home = pyo.Var(days, stops, sites, bounds=(0, 1))
    m.flow = pyo.Var(days, sites, arcs, bounds=(0, None))
    m.finished = pyo.Var(days, stops, domain=pyo.Binary)
    m.delivers = pyo.Var(days, sites, domain=pyo.Binary)
    m.clears = pyo.Var(days, sites, domain=pyo.Binary)
    m.serve = pyo.Var([(s, u, t) for s, u in orders for t in days[u:]], bounds=(0, None))
    m.rows = pyo.ConstraintList()
    for t in days:
        out = pyo.quicksum(m.at[t, 0, s] for s in sites)
        load = pyo.quicksum(m.serve[s, u, t] for s, u in orders if u <= t)
        m.rows.add(out <= 1)
        m.rows.add(load <= data["capacity"] * out)
        m.rows.add(pyo.quicksum(m.delivers[t, s] - m.clears[t, s] for s in sites) <= out)
        _add_walk(m, t, data["Site"])
        _add_deliveries(m, t, data["Site"])
    for s, u in orders:
        served = 0
        for t in days[u:]:
            served = served + m.serve[s, u, t]
            m.rows.add(m.serve[s, u, t] <= demand[s][u] * m.delivers[t, s])
            m.rows.add(served >= demand[s][u] * m.clears[t, s])
        m.rows.add(served <= demand[s][u])
    m.cost = pyo.Objective(
        expr=pyo.quicksum(data["distance"][a][b] * x for (_, _, a, b), x in m.drive.items())
        + pyo.quicksum(depot[s] * m.at[t, 0, s] for t in days for s in sites)
        + pyo.quicksum(depot[s] * x for (_, _, s), x in m.home.items())
        + sum(penalty[s] * len(days[u:]) * demand[s][u] for s, u in orders)
        - pyo.quicksum(penalty[s] * len(days[t:]) * x for (s, _, t), x in m.serve.items())
    )
    # This model has to branch, so presolve pays, and strong branching does not.
    return solve_pyomo(m, presolve="on", mip_pscost_minreliable=0)


def _add_walk(m: pyo.ConcreteModel, t: int, n: int) -> None:
    """Chain day t's stops into one walk that reaches every site that it delivers to."""
    sites = stops = range(n)
    for s in sites:
        others = [a for a in sites if a != s]
        for k in stops:
            if k:
                m.rows.add(m.at[t, k, s] == pyo.quicksum(m.drive[t, k, a, s] for a in others))
            onward = pyo.quicksum(m.drive[t, k + 1, s, b] for b in others) if k < n - 1 else 0
            m.rows.add(m.at[t, k, s] == m.home[t, k, s] + onward)
        # One commodity a site, or the relaxation shuttles between neighbours at a fraction.
        for v in sites:
            inflow = m.at[t, 0, v] + pyo.quicksum(m.flow[t, s, a, v] for a in others if a != v)
            if v == s:
                m.rows.add(inflow >= m.delivers[t, s])
                continue
            heads = [b for b in sites if b != v]
            m.rows.add(inflow >= pyo.quicksum(m.flow[t, s, v, b] for b in heads))
            for b in heads:
                driven = pyo.quicksum(m.drive[t, k, v, b] for k in stops[1:])
                m.rows.add(m.flow[t, s, v, b] <= driven)


def _add_deliveries(m: pyo.ConcreteModel, t: int, n: int) -> None:
    """A visit delivers all it can, so each stop clears its site until the one that finishes."""
    sites = stops = range(n)
    for k in stops[1:]:
        m.rows.add(m.finished[t, k - 1] <= m.finished[t, k])
    for s in sites:
        m.rows.add(m.clears[t, s] <= m.delivers[t, s])
        for k in stops:
            m.rows.add(m.clears[t, s] >= m.at[t, k, s] - m.finished[t, k])
            reached = pyo.quicksum(m.at[t, j, s] for j in stops[: k + 1])
            unfinished = 1 - m.finished[t, k] if k < n - 1 else 0
            m.rows.add(m.delivers[t, s] <= reached + unfinished)


def with_didppy(data: Data) -> float:
    """Each day, a site with orders is either driven to, by its shortest leg at best, or waits."""
    model, day, at, waits, legs = van_model(data)
    horizon, depot, queue = data["Day"], data["Site"], data.get("queue", math.inf)
    entry = [float(min(row[:b] + row[b + 1 :])) for b, row in enumerate(legs)]
    fresh = [
        sum(min(entry[s], data["penalty"][s] * min(queue, units)) for s, units in enumerate(orders))
        for orders in zip(*data["demand"], strict=True)
    ]
    later = model.add_float_table([sum(fresh[t + 1 :]) for t in range(horizon + 1)])
    today = sum(map(dp.min, waits, entry), (at == depot).if_then_else(0.0, entry[depot]))
    model.add_dual_bound((day == horizon).if_then_else(0.0, today + later[day]))
    return solve_didppy(model)
