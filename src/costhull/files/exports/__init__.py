"""A tree's rules in forms that run, or can be read, without costhull."""

from costhull.files.exports._export import check_format, export, format_of
from costhull.files.exports._ruleset import Ruleset, find_ruleset

__all__ = ["Ruleset", "check_format", "export", "find_ruleset", "format_of"]
