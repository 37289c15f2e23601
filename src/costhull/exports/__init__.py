"""A tree's rules in forms that run, or can be read, without costhull."""

from costhull.exports._export import check_format, export, format_of

__all__ = ["check_format", "export", "format_of"]
