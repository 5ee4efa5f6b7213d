"""The table of trials that trial-by-trial models learn from: reading, coding and running it."""
