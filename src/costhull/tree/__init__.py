"""Trees of class counts: binning, growth, smoothing, pruning and rules."""
