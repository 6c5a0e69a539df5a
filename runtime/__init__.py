"""Samples, solves, admits and plays what the compiler emits."""
