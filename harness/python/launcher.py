#!/usr/bin/env python3
"""Stands where lit's entry point is expected, and runs rlit."""

import os
import subprocess
import sys

if __name__ == "__main__":
    command = ["rlit", *sys.argv[1:]]
    # The configs get the Python that the build system chose.
    os.environ.setdefault("RLIT_PYTHON", sys.executable)
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execvp(command[0], command)
