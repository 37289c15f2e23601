"""Saved models: versioned JSON that holds data only, and is checked as it is read."""

from costhull.persist._document import FORMAT_VERSION, load, save

__all__ = ["FORMAT_VERSION", "load", "save"]
