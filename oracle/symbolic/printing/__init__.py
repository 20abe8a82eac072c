"""Expressions as LaTeX and as plain text."""
