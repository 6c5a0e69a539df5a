"""Hand-written Pyomo and didppy models, the baselines that compiled specs are timed against.

`direct`, `standard` and `specialist` model the examples with ever more skill, and `shipped` models
the shipped families. They share the set-up in `solvers`. In each, a family's module has
`with_pyomo(data)`, `with_didppy(data)` or both. They build a model, solve it on one thread and
return the spec's optimum, or raise if it is not proven. All assume that costs, prices and
quantities are never negative.
"""
