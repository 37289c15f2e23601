"""What does deciding by cost save over a model's own `predict`, with three classes?"""

from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

import costhull

X, y = make_classification(
    3000, n_informative=6, n_classes=3, weights=[0.8, 0.15, 0.05], random_state=0
)
X, X_test, y, y_test = train_test_split(X, y, random_state=0)
costs = {0: {1: 1, 2: 2}, 1: {0: 5, 2: 1}, 2: {0: 30, 1: 10}}

today = LogisticRegression().fit(X, y).predict(X_test)
model = costhull.MinimumCostClassifier(LogisticRegression(), costs=costs, random_state=0).fit(X, y)
print(costhull.evaluate(model, X_test, y_test, cv="prefit", baseline=today))
