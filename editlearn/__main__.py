"""Run the command line as ``python -m editlearn``."""

from .cli._app import main

if __name__ == "__main__":
    main()
