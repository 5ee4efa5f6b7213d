"""`cuelearn ndl`."""

from cuelearn.cli.options import group

app = group("Naive discriminative learning.")
