"""The `costhull` command.

`_app.py` lists the functions in `commands/`. So that `costhull --help` starts at once, their
modules import NumPy and the rest inside functions only.
"""

from costhull.cli._app import build_app, main

__all__ = ["build_app", "main"]
