#!/bin/bash
# A build serves the offset widths that it has, and refuses the other: widths_test.sh [LEFT-OUT]
set -euo pipefail
source tests/scripts/totals.sh
scratch=$(mktemp -d /tmp/cleave-test-XXXXXX)
export CLEAVE_SOCKET=$scratch/socket
daemon/cleaved --socket "$CLEAVE_SOCKET" &
daemon=$!
trap 'kill $daemon; wait; rm -rf "$scratch"' EXIT
until client/cleave status >/dev/null 2>&1; do
  kill -0 $daemon
  sleep 0.05
done

split() {
  client/cleave split "$@" - <<<$'one\ntwo'
}

is_refused() {
  local status=0 message
  message=$(split --offset-width "$1" 2>&1) || status=$?
  ((status == 3)) && [[ $message == *"$1-bit"* && $message != *$'\n'* ]]
}

for width in 32 64; do
  if [[ $width == "${1:-}" ]]; then
    check "$width bits are refused" is_refused $width
  else
    check "$width-bit offsets" prints $'0\n4\n8' split --offset-width $width
  fi
done
check "a count needs no width" prints 2 split --count
finish
