import warnings

import pytest

from costhull import CostHullWarning


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def notes():
    """Return a function that gives the text of the warnings so far."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CostHullWarning)
        yield lambda: "\n".join(str(x.message) for x in caught if x.category is CostHullWarning)
