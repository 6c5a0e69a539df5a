"""What emitted modules import: scalar helpers, the built-ins, and the two engines' machines."""
