"""One Display per figure."""
