"""Confusion matrices, costs, savings, intervals and scorers."""
