"""`python -m twinfer`, for where the command is not on the PATH."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        # Python put the current folder first, and a study's scripts are not to be imported.
        del sys.path[0]
    from twinfer.cli import main

    main()
