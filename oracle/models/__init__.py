"""Bayesian models: the conjugate families, and models with an input."""
