#!python
"""Runs rlit. CMake starts LLVM_EXTERNAL_LIT through Python, so this is the file to name there."""

import importlib.util
import os
import shutil
import signal
import subprocess
import sys

# Empty for the rlit beside this file.
RLIT = ""


def main() -> int:
    folder = os.path.dirname(os.path.realpath(__file__))
    suffix = ".exe" if os.name == "nt" else ""
    rlit = RLIT or os.path.join(folder, "rlit" + suffix)
    # The configs get the Python that CMake chose, unless only rlit's own environment has lit.
    if importlib.util.find_spec("lit") or not shutil.which(
        os.path.join(os.path.dirname(rlit), "lit" + suffix)
    ):
        os.environ.setdefault("RLIT_PYTHON", sys.executable)
    try:
        if os.name == "nt":
            # rlit gets Ctrl-C too, and has reports to write.
            signal.signal(signal.SIGINT, lambda *_: None)
            return subprocess.call([rlit, *sys.argv[1:]])
        # Python ignores this signal, and the tests would inherit that.
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        os.execv(rlit, [rlit, *sys.argv[1:]])
    except OSError as error:
        print(f"{sys.argv[0]}: cannot start {rlit}: {error.strerror}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
