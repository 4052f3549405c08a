#!/bin/bash
# Every row of the benchmark runs and gets the right answer, on inputs too small to time.
set -euo pipefail
source tests/scripts/totals.sh

check "the benchmark" tests/bench/bench --rows resident,socket,cliffs --size 2M --file-size 2M --repeats 1
# The rows in Python need its packages, so tests/python/test_bench.py has those.
check "its tables" tests/bench/bench --rows 'small-table,table-*,buffer-load,cp,shard-csv,load-*-cuda,scan-*,gzip,load-zstd-*' \
  --size 2M --file-size 2M --table-size 2M --repeats 1
finish
