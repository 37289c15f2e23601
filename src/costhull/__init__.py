"""The cheapest decisions from a table and a cost matrix.

Only the names in `__init__.pyi` are public. They load on first use, so that importing costhull
does not import NumPy, scikit-learn or polars.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
