"""The direct tier: well-written models that follow the problem as it is stated.

Time runs forward and the state variables are the natural ones. Nothing is reformulated: no sequence
is reversed, no days are reordered, and a dual bound is at most the trivial one (no further cost, or
all the income still to come). Resource variables and the tuned solver set-up are allowed.
`lp_allocation` has no didppy model, because its decisions are real. `routing` has no Pyomo model,
because a walk needs flows to be solved in useful time, and that model is in `standard`.
"""
