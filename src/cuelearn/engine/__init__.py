"""The engine of every trial-by-trial model: its compilation, its state, the driver and choice."""
