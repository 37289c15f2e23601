"""The `costhull` command.

Each module in `commands/` has a `register(app)`, and is found by looking there. So that
`costhull --help` starts at once, these modules import NumPy and the rest inside functions only.
"""

from costhull.cli._app import build_app, main

__all__ = ["build_app", "main"]
