"""`python -m twinfer`, for where the command is not on the PATH."""

from twinfer.cli import main

if __name__ == "__main__":
    main()
