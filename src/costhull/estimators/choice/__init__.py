"""Several models in one, of which the cheapest decides."""

from costhull.estimators.choice._best_of import BestOfClassifier
from costhull.estimators.choice._chooser import Chooser, Chosen, Member, choosing
from costhull.estimators.choice._cover import CoverClassifier

__all__ = ["BestOfClassifier", "Chooser", "Chosen", "CoverClassifier", "Member", "choosing"]
