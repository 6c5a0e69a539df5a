"""Generated environments on disk: a manifest, the specs' source, and JSON Lines."""
