"""Runs `rocpd2otf2`."""

from ._command import run

if __name__ == "__main__":
    run("rocpd2otf2")
