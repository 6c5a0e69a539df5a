"""Haggling with a seller whose targets are known.

Of all the offers, two can pay: the least that is accepted, which is never above the asking price,
and a near miss. Giving offence only raises prices, so the model has no grudge.
"""

import didppy as dp

from ..solvers import Data, solve_didppy


def with_didppy(data: Data) -> float:
    """In each round, buy, miss narrowly or walk away."""
    lots, rounds = data["Lot"], data["Round"]

    model = dp.Model(maximize=True, float_cost=True)
    lot = model.add_element_var(model.add_object_type(lots + 1), target=0)
    turn = model.add_element_var(model.add_object_type(rounds), target=0)
    ask = model.add_int_var(target=data["opening"][0])
    worth = model.add_int_table(data["worth"])[lot]
    least = dp.min(ask, model.add_int_table(data["target"])[lot, turn])
    model.add_base_case([lot == lots])

    next_opening = model.add_int_table([*data["opening"][1:], 0])[lot]
    move_on = [(lot, lot + 1), (turn, 0), (ask, next_opening)]
    future = dp.FloatExpr.state_cost()
    model.add_transition(dp.Transition(name="buy", cost=(worth - least) + future, effects=move_on))
    model.add_transition(dp.Transition(name="walk away", cost=future, effects=move_on))
    model.add_transition(
        dp.Transition(
            name="near miss",
            cost=-data["delay"] + future,
            preconditions=[turn < rounds - 1],
            effects=[(turn, turn + 1), (ask, (ask + least + 1) // 2)],
        )
    )
    # At best, every lot that is left goes at its lowest target, with no delay.
    gains = [max(0, w - min(row)) for w, row in zip(data["worth"], data["target"], strict=True)]
    model.add_dual_bound(model.add_float_table([sum(gains[k:]) for k in range(lots + 1)])[lot])
    return solve_didppy(model)
