"""Numerical routes against symbolic results."""
