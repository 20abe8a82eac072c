"""`python -m oracle` is the `uncertainty-oracle` command."""

import sys

from oracle.cli import main

if __name__ == "__main__":
    sys.exit(main())
