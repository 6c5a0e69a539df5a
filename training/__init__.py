"""Training on compiled environments. Imports `runtime`; only `vhd` imports it."""
