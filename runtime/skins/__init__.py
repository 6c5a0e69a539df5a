"""Dresses an instance: a skin gives the words, and code varies the structure."""
