"""Has a model write skins, and admits those that work."""
