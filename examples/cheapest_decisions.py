"""Fit a tree, measure it, and try other costs without a refit."""

from sklearn.datasets import load_breast_cancer

import costhull

data = load_breast_cancer()
X, y = data.data, data.target_names[data.target]
costs = {"benign": {"malignant": 10, "review": 2}, "malignant": {"benign": 50, "review": 2}}

model = costhull.CostTreeClassifier(costs, random_state=0).fit(X, y)
print(costhull.evaluate(model, X, y))

for fee in (1, 2, 4, 8):
    priced = {actual: row | {"review": fee} for actual, row in costs.items()}
    reviewed = (model.with_costs(priced).predict(X) == "review").mean()
    print(f"At {fee} a review, {reviewed:.0%} of these rows are reviewed.")
