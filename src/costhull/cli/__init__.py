"""The costhull command."""
