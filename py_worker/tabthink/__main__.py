"""`python -m tabthink`."""

import sys

from tabthink.cli import main

if __name__ == "__main__":
    sys.exit(main())
