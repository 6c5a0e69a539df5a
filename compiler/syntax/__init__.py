"""Source text to a tree of parsed lines."""
