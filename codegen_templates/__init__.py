"""Jinja templates for every file that the compiler emits."""
