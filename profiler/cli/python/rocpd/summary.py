"""Runs `rocpd2summary`."""

from ._command import run

if __name__ == "__main__":
    run("rocpd2summary")
