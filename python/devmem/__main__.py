"""The `devmem` command, and the entry point of the tools that the wheel carries."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from pathlib import Path

from . import __version__, _install


def main() -> None:
    paths = {"includedir": _install.INCLUDE, "libdir": _install.LIB, "cmakedir": _install.CMAKE}
    parser = argparse.ArgumentParser(prog="devmem")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    config = commands.add_parser("config", help="print the paths for building against devmem")
    for name in paths:
        config.add_argument(
            f"--{name}", dest="names", action="append_const", const=name, help="only this path"
        )
    names = parser.parse_args().names
    for name in names or paths:
        print(paths[name] if names else f"{name}: {paths[name]}")


def run_tool() -> None:
    """Becomes the program after which the command is named."""
    name = Path(sys.argv[0]).name
    if name != "devmem-plan":
        try:
            _install.load_jit()
        except ImportError as error:
            sys.exit(f"{name}: {error}")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that.
    os.execv(_install.BIN / name, [name, *sys.argv[1:]])


if __name__ == "__main__":
    main()
