"""Saved models: versioned JSON that holds data only, and is checked as it is read.

Each kind of model has a codec: a module here with `KIND`, `MODEL` (its class),
`encode(model) -> dict` and `decode(field) -> model`. Codecs are found by looking.
"""

from costhull.files.models._document import FORMAT_VERSION, load, save

__all__ = ["FORMAT_VERSION", "load", "save"]
