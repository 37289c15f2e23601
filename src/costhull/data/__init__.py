"""Data on its way in."""
