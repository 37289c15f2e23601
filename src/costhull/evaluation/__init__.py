"""Held-out summaries: costs, baselines, intervals and comparisons."""
