"""The `widerow` command."""

import signal
import sys

from ._native import run_command


def main() -> int:
    """Runs the command with this process's arguments."""
    # Python's own handler would hold Ctrl-C back until the command had returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["widerow", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
