"""The cheapest decisions from a table and a cost matrix.

Only the names in `__all__` are public. They load on first use, so that importing
costhull does not import NumPy, scikit-learn or polars.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from costhull._errors import CostHullWarning, InputError

if TYPE_CHECKING:
    from costhull.costs import CostMatrix

__version__ = "0.1.0"

__all__ = [
    "CostHullWarning",
    "CostMatrix",
    "InputError",
]

_PACKAGE_OF = {
    "CostMatrix": "costs",
}


def __getattr__(name: str) -> object:
    if name not in _PACKAGE_OF:
        raise AttributeError(f"module 'costhull' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"costhull.{_PACKAGE_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
