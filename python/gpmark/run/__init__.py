"""One run of one algorithm: its budget, hooks, monitors, checkpoints and result."""
