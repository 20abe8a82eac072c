"""Exact expected entropy and mutual information, and how far they are from noise and real error."""

import lazy_loader

# The stub beside this file lists the public names. Each is imported at first use, so SymPy waits for a derivation.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
