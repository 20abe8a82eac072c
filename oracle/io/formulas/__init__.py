"""Formulas that users type: parsed, and never run as code."""
