#!/bin/bash
# No kernel may have a stack frame or spill registers: both are slow memory in its inner loop.
set -euo pipefail
source tests/scripts/totals.sh

# Prints the functions at fault in the ptxas report on stdin, and fails if there are any.
is_clean() {
  awk '/Function properties for/ { name = $NF }
       /bytes stack frame/ && ($1 || $5 || $9) { print name ":" $0; bad = 1 }
       END { exit bad }'
}

is_refused() {
  ! is_clean >/dev/null
}

check "a stack frame is seen" is_refused <<<" 8 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"
check "a spill is seen" is_refused <<<" 0 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads"

mapfile -t reports < <(find . -name '*.ptxas')
if ((${#reports[@]} == 0)); then
  echo "spills: skipped: no CUDA kernels in this build"
  ((++skipped))
else
  check "the reports describe kernels" grep -q 'bytes stack frame' "${reports[@]}"
fi
for report in "${reports[@]}"; do
  check "${report##*/} has no stack frame or spill" is_clean <"$report"
done
finish
