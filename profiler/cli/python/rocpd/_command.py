"""Replaces the interpreter with the command."""

from __future__ import annotations

import os
import sys
from typing import NoReturn


def run(name: str, *arguments: str) -> NoReturn:
    # In a prefix this file is in lib/pythonX.Y/site-packages/rocpd.
    prefix = os.path.join(os.path.dirname(os.path.realpath(__file__)), "../../../..")
    in_prefix = os.path.join(prefix, "bin", name)
    try:
        os.execvp(in_prefix if os.path.exists(in_prefix) else name, [name, *arguments, *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"rocpd: cannot run rocscope's command {name}: {error.strerror}")
