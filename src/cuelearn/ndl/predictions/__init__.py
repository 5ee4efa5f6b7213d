"""What given weights say about events: activations and measures."""
