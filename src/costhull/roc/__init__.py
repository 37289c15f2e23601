"""ROC analysis for any number of classes."""
