"""The split of class predictions, compiled by Numba, which the modules here need. `skeleton.Kernel` runs it."""
