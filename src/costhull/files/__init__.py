"""Tables, cost files, saved models and exports."""
