"""The main module while one of fairseq's tools runs. Its first argument names the tool.

fairseq starts a process for each GPU, and each imports the main module before anything else. So
they too get our adjustments and plugins.
"""

import importlib
import sys

import stillhouse.plugins  # noqa: F401

if __name__ == "__main__":
    tool = sys.argv.pop(1)
    sys.argv[0] = f"stillhouse fairseq {tool}"
    importlib.import_module(f"fairseq_cli.{tool}").cli_main()
