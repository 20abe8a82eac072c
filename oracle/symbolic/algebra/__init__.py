"""Expressions: reading them, their signs, and their canonical form."""
