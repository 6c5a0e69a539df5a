"""Says what a change to a spec means: its changes, witnesses to them, and their impact."""
