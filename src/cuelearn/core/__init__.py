"""What the three tasks share: checks, labels, the model protocol, kernels and threads."""
