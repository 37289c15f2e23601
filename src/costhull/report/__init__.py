"""A result as one HTML page that works offline."""

from costhull.report._write import write_report

__all__ = ["write_report"]
