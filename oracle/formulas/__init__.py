"""Formulas as text: typed ones on their way in, and derived ones on their way out as LaTeX and code."""
