#!/usr/bin/env bash
# Run every GPU test and benchmark:  benchmarks/gpu.sh DATA --vectors SOURCE...
set -euo pipefail
data=$1
shift
pytest -m gpu
python -m benchmarks.thesis_epoch "$data" "$@" --device cuda --epochs 4
python -m benchmarks.accuracy "$data" conll2003 "$@" --set 'device="cuda"'
python -m benchmarks.accuracy "$data" conll2003 "$@" --set 'device="cuda"' --set 'config="published"' --seeds 1
