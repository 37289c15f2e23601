import datetime
import json

import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def applicants():
    """Rows with every kind of column, and gaps, and their classes."""
    rng, n = np.random.default_rng(0), 700
    debt, days = rng.normal(size=n).round(2), rng.integers(0, 900, n)
    job, grade = rng.choice(["clerk", "cook", "nurse"], n), rng.integers(0, 4, n)
    owner, gap = rng.random(n) < 0.5, rng.random(n) < 0.1
    risk = 1.5 * debt * ~gap + 1.5 * (job == "cook") + 0.7 * grade - 1.5 * owner + days / 300 + gap
    X = pl.DataFrame(
        {
            "debt": pl.Series(np.where(gap, np.nan, debt), nan_to_null=True),
            "job": job,
            "grade": pl.Series(np.array([*"dcba"])[grade], dtype=pl.Enum([*"dcba"])),
            "owner": owner,
            "since": [datetime.date(2020, 1, 1) + datetime.timedelta(int(x)) for x in days],
            "amount": rng.integers(1, 200, n),
        }
    )
    return X, np.where(risk + rng.logistic(size=n) > 3.2, "bad", "ok")


@pytest.fixture(scope="session")
def applied():
    """A function that returns rows as dicts, with the changes that an explanation suggests."""

    def apply(X, explained):
        records = []
        for record, text in zip(X.to_dicts(), explained["changes"], strict=True):
            changes = json.loads(text or "{}")
            assert all(record[name] != value for name, value in changes.items())
            if "since" in changes:
                changes["since"] = datetime.date.fromisoformat(changes["since"][:10])
            records.append(record | changes)
        return records

    return apply
