"""A result as one HTML page that works offline, and as a compact form for notebooks."""

from costhull.report._html._write import notebook_html, write_report

__all__ = ["notebook_html", "write_report"]
