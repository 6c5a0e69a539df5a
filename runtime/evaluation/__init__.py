"""Playing a dataset with a model or a reference player, and what is made of the results."""
