"""A derivation as LaTeX and as code."""
