"""`python -m genc`"""

import sys

from genc.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
