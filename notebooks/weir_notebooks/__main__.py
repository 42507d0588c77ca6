"""usage: python weir_notebooks SWITCHBOARD"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])
    from weir_notebooks.process import main

    main(sys.argv[1])
