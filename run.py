"""The `bovw` command, from a checkout. With no arguments it runs `bovw demo`."""

import sys

from bovw.cli.main import main

if __name__ == "__main__":
    main(sys.argv[1:] or ["demo"])
