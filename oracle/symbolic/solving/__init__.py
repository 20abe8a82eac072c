"""From a checked pair of densities to its terms, with each step written out."""
