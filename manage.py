#!/usr/bin/env python
import sys

if __name__ == "__main__":
    sys.dont_write_bytecode = False  # uv installs no bytecode, and without it every command is slow to start.

    from portal.cli import main

    main()
