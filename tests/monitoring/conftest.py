"""A made-up world whose true risks are known, and one model of it."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import costhull


class World:
    costs = {"good": {"bad": 1}, "bad": {"good": 5}}  # noqa: RUF012

    def draw(self, n, seed=0, *, bad=None, income=-1.0, debt=0.0, noise=0.0, west=0.0):
        """Draw a share `bad`, another effect of `income` or `west`, or shifted columns."""
        rng, size = np.random.default_rng(seed), n if bad is None else 8 * n
        X = pl.DataFrame(
            {
                "debt": rng.normal(size=size) + debt,
                "income": rng.normal(size=size),
                "region": pl.Series(["north", "south", "west"]).gather(rng.integers(3, size=size)),
                "noise": rng.normal(size=size) + noise,
                "amount": rng.integers(1, 10, size),
            }
        )
        logit = (
            -2 + 1.3 * X["debt"] + income * X["income"] + west * (X["region"] == "west").cast(int)
        )
        is_bad = rng.random(size) < expit(logit.to_numpy())
        if bad is not None:
            k = rng.binomial(n, bad)
            rows = np.append(np.flatnonzero(is_bad)[:k], np.flatnonzero(~is_bad)[: n - k])
            rows = rng.permutation(rows)
            X, is_bad = X[rows], is_bad[rows]
        return X, np.where(is_bad, "bad", "good").astype(object)

    def tree(self, costs=None, **more):
        return costhull.CostTreeClassifier(
            costs or self.costs, effort="normal", max_depth=5, smoothing=50, random_state=0, **more
        )

    def paid(self, y, decisions):
        return np.where(y == decisions, 0, np.where(y == "bad", 5, 1))


@pytest.fixture(scope="session")
def world():
    return World()


@pytest.fixture(scope="session")
def tree(world):
    return world.tree().fit(*world.draw(12_000, 100))
