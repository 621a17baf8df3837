"""Runs `rocpd2pftrace`."""

from ._command import run

if __name__ == "__main__":
    run("rocpd2pftrace")
