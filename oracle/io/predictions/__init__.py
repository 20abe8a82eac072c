"""Predictions and labels from files."""
