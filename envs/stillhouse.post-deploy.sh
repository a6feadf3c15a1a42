#!/usr/bin/env bash
# Snakemake runs this in the new conda environment. The pins are those of fairseq.txt and gpu.txt.
set -euo pipefail
python -m pip install --no-deps --requirement /dev/stdin <<PIN
fairseq==0.12.2 --hash=sha256:34f1b18426bf3844714534162f065ab733e049597476daa35fffb4d06a92b524
PIN
python -m pip install --no-deps 'nvidia-cublas-cu12==12.9.3.13; sys_platform == "linux"'
