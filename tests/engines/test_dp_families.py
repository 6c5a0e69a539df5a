"""Families unlike the shipped ones, at sizes where the DP's rows go into arrays unforced."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from unittest.mock import patch

import pytest

from tests.differential.oracle import taking
from tests.helpers import spec
from vhd.compiler.support.dp import sweep
from vhd.runtime import engines
from vhd.runtime.problem import Problem

SOURCES = {
    "replacement": """
        family replacement
        set Machine = 3
        ordered set Year = 5
        ordered set Age = 6
        visible param upkeep[m in Machine, a in Age]: real = round(uniform(2, 5) * a * a, 1)
        visible param price[Machine, Year]: real = round(uniform(40, 90), 1)
        visible state age[Machine]: int = 1
        visible total cost
        minimize cost + sum(3 * age[m] for m in Machine)
        turns len(Year)
        play:
            for y in Year:
                action renew(which[Machine]: bool):
                    require sum(which) <= 2 "the crew fits two a year"
                    for m in Machine:
                        if which[m]:
                            cost += price[m, y]
                            age[m] = 1
                        else:
                            age[m] = min(len(Age), age[m] + 1)
                        cost += upkeep[m, age[m]]
                default renew(which = [false for m in Machine])
    """,
    "assignment": """
        family assignment
        set Worker = 9
        ordered set Task = len(Worker)
        visible param pay[Worker, Task]: int = randint(1, 99)
        visible state busy[Worker]: bool = false
        visible total cost
        minimize cost
        turns len(Task)
        play:
            for t in Task:
                action give(w: Worker):
                    require not busy[w] "that worker is busy"
                    busy[w] = true
                    cost += pay[w, t]
                default give(w = argmin(busy[k] for k in Worker))
    """,
    "packing": """
        family packing
        ordered set Item = 9
        set Bin = 3
        visible param size[Item]: int = randint(2, 9)
        visible param rent[Bin]: int = randint(10, 20)
        visible state room[Bin]: int = 20
        visible total cost
        minimize cost + sum(rent[b] for b in Bin if room[b] < 20)
        turns len(Item)
        play:
            for i in Item:
                action put(b: Bin):
                    require room[b] >= size[i] "it does not fit"
                    room[b] -= size[i]
                or action courier():
                    cost += 2 * size[i]
                default courier()
    """,
    "grid": """
        family grid
        ordered set Row = 5
        ordered set Column = 5
        set Way = {north, south, east, west}
        visible param steps: int = 7
        visible param prize[Row, Column]: int = randint(0, 9)
        visible state row: int = 3
        visible state column: int = 3
        visible state seen[Row, Column]: bool = false
        visible total haul
        maximize haul
        turns steps
        play:
            repeat steps:
                action walk(way: Way):
                    row += (way == south) - (way == north)
                    column += (way == east) - (way == west)
                    require 1 <= row <= len(Row) and 1 <= column <= len(Column) "off the map"
                    if not seen[row, column]:
                        haul += prize[row, column]
                    seen[row, column] = true
                    haul -= 2
                or action rest():
                    break
                default rest()
    """,
    "jobshop": """
        family jobshop
        set Job = 3
        ordered set Machine = 3
        ordered set Step = len(Machine)
        visible param shift[Job]: int = randint(0, 2)
        visible param on[j in Job, s in Step]: Machine = (s + shift[j]) % len(Machine) + 1
        visible param time[Job, Step]: int = randint(1, 9)
        visible state done[Job]: int = 0
        visible state ready[Job]: int = 0
        visible state free[Machine]: int = 0
        minimize max(ready)
        turns len(Job) * len(Step)
        play:
            repeat len(Job) * len(Step):
                action start(j: Job):
                    require done[j] < len(Step) "that job is finished"
                    done[j] += 1
                    let m = on[j, done[j]]
                    ready[j] = max(ready[j], free[m]) + time[j, done[j]]
                    free[m] = ready[j]
                default start(j = argmin(done[k] for k in Job))
    """,
    "echelons": """
        family echelons
        set Shop = 2
        ordered set Week = 3
        visible param demand[Shop, Week]: int = randint(0, 4)
        visible state depot: int = 4
        visible state coming: int = 0
        visible state shelf[Shop]: int = 2
        visible total profit
        maximize profit
        turns len(Week)
        play:
            for w in Week:
                action plan(buy: int in 0..6, send[Shop]: int in 0..4):
                    require sum(send) <= depot "the depot has too little"
                    depot = min(12, depot - sum(send) + coming)
                    coming = buy
                    profit -= 2 * buy + 6 * (buy > 0) + 0.2 * depot
                    for s in Shop:
                        let here = min(6, shelf[s] + send[s])
                        let sold = min(here, demand[s, w])
                        shelf[s] = here - sold
                        profit += 7 * sold - 0.5 * shelf[s] - 2 * (send[s] > 0)
                default plan(buy = 0, send = [0 for s in Shop])
    """,
}


@cache
def family(name):
    return spec(SOURCES[name])


def solved(name, seed, engine="dp", opening=()):
    return engines.solve(Problem(family(name), {}, seed, None), engine, opening=opening)


@pytest.mark.parametrize("name", SOURCES)
def test_arrays_give_the_optimum_that_single_rows_do(name):
    with patch.object(sweep, "frontier_of", wraps=sweep.frontier_of) as into_arrays:
        best = solved(name, 0)
    assert into_arrays.called
    assert solved(name, 0, opening=best.moves[:1]).value == pytest.approx(best.value)
    with taking("dp in Python"):
        assert solved(name, 0).value == pytest.approx(best.value)


@pytest.mark.parametrize("name", ["replacement", "assignment", "packing", "echelons"])
def test_the_milp_agrees(name):
    assert solved(name, 1, "milp").value == pytest.approx(solved(name, 1).value)


def test_threads_find_the_plans_that_one_does():
    jobs = [(name, seed) for name in SOURCES for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(solved, *zip(*jobs)))
    assert together == [solved(*job) for job in jobs]
