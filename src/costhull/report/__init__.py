"""A summary rendered as text, JSON or HTML."""
