"""The word-learning models, one to a file. A new file here is all that a new model needs."""
