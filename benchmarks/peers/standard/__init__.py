"""The standard tier: what a competent OR engineer writes straight from the problem statement.

Pyomo models use a tight textbook formulation. didppy models use natural state variables, resource
variables, and dual bounds that are built into the library or are plain sums and minima of the data.
None uses a problem-specific theorem, or solves a relaxation or a subproblem outside the library.
Where the `direct` model is already that, the function is in `direct` only.
"""
