#!/bin/bash
# Every row of the benchmark runs and gets the right answer, on inputs too small to time.
set -euo pipefail
source tests/scripts/totals.sh

check "the benchmark" tests/bench/bench --rows resident,socket,cliffs --size 2M --file-size 2M --repeats 1
finish
