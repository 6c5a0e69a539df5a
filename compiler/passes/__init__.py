"""Analyses and rewrites of the IR, one to a file."""
