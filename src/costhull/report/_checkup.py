"""The page of `monitor`."""

from typing import Any

import numpy as np

from costhull.monitoring import Checkup, opening, sections, writer
from costhull.plots import CheckupDisplay, ReliabilityDisplay
from costhull.report._editor import Editor
from costhull.report._render import View

_MOST_ROWS = 40
_STEPS = {
    "keep": "Go on using the model as it is.",
    "adjust": "Adjust the model, as below.",
    "refit": "Fit the model again, with recent rows.",
}


def checkup_page(checkup: Checkup) -> dict[str, Any]:
    """Gather what a checkup's page shows."""
    say, views = checkup.costs.wording, {}
    if len(checkup.periods) > 1:
        text = (
            f"Where the realised {say.noun} leaves the expected one, the model's probabilities "
            "have stopped coming true. Where both move together, only the rows have changed."
        )
        views["periods"] = View(CheckupDisplay(checkup), f"The {say.noun} of each period", text)
    if checkup.calibration:
        text = (
            "Of the rows given a 20% chance, about 20% should turn out so, and lie on the dotted "
            "line. A curve that has moved up or down as a whole needs new class shares. One that "
            "has gone flat needs a new fit."
        )
        display = ReliabilityDisplay(checkup.calibration)
        views["calibration"] = View(display, "Chances and outcomes", text)
    verdict, reasons, *rest = opening(checkup)
    return {
        "title": "Does the model still hold?",
        "checkup": checkup,
        "say": say,
        "write": writer(checkup),
        "opening": [f"{verdict} {reasons}"],
        "steps": [_STEPS[checkup.verdict], *rest],
        "warnings": [*checkup.warnings, *checkup.lacks],
        "editor": Editor(checkup.costs, np.empty(0), ""),
        "evidence": sections(checkup, _MOST_ROWS),
        "views": views,
    }
