"""Hand-written Pyomo and didppy models, the baselines that compiled specs are timed against.

Each family's module has `with_pyomo(data)` and, unless its decisions are real, `with_didppy(data)`.
Both build a model, solve it on one thread and return the spec's optimum, or raise if it is not
proven. Unlike a spec, a peer may use whatever an expert knows of the family: dominance rules,
bounds, and that costs, prices and quantities are never negative.
"""
