"""The inside of SUSTAIN: `rule` is one trial, `kernel` loops over them, `engine` calls it."""
