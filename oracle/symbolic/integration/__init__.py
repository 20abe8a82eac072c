"""Densities recognised as known integrals and sums, and the expectations that follow."""
