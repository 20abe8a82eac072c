"""Expressions and series as numbers, to any precision."""
