"""Events: reading, coding and writing them, and making them from words and text."""
