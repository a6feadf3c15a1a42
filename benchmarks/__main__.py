"""Run the named benchmarks (default: all) one after another, then write their table."""

import subprocess
import sys

ALL = ["stock", "tuned", "decoding"]

for name in [*(sys.argv[1:] or ALL), "table"]:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
