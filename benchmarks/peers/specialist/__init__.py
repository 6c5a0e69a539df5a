"""The specialist tier: models that use problem theory which a spec cannot state.

That means dominance theorems such as Emmons's rules, bound tables from solved relaxations, and
subproblems priced in Python. The time to compute them counts. Where theory adds nothing to the
standard model, the function is in `standard` only.
"""
