#!/bin/bash
# The Debian package, unpacked: its programs run, its pages and completion know the flags, and its
# units pass systemd's own checks.
set -euo pipefail
source tests/scripts/totals.sh
root=$(mktemp -d /tmp/cleave-test-XXXXXX)
trap 'rm -rf "$root"' EXIT
dpkg-deb --extract deploy/cleave.deb "$root"
export PATH=$root/usr/bin:$PATH
# shellcheck source=deploy/manual/completion.bash
source "$root/usr/share/bash-completion/completions/cleave"

# Whether the page has every flag of that help: documents PAGE COMMAND...
documents() {
  local page flag
  page=$(zcat "$root/usr/share/man/$1.gz" | sed 's/\\-/-/g')
  for flag in $("${@:2}" --help | sed -nE 's/^  (--[a-z-]+).*/\1/p'); do
    [[ $page == *"$flag"* ]] || return 1
  done
}

completions() {
  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
  _cleave "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  echo "${COMPREPLY[*]}"
}

version=$(dpkg-deb --field deploy/cleave.deb Version)
check "the command has the package's version" prints "cleave $version" cleave --version
check "the daemon has the package's version" prints "cleaved $version" cleaved --version
check "the library" test -f "$root/usr/lib/libcleave.so" -a -f "$root/usr/include/cleave.h"

read -ra commands <<<"$(completions cleave '')"
check "commands complete" prints "shard split status" completions cleave s
check "flags complete" prints "--header" completions cleave split --hea
check "values complete" prints "cpu cuda" completions cleave split --engine c
check "the daemon's flags complete" prints "--require-gpu" completions cleaved --requ
for command in "${commands[@]}"; do
  check "cleave(1) has the flags of $command" documents man1/cleave.1 cleave "$command"
done
check "cleaved(8) has the flags" documents man8/cleaved.8 cleaved

check "the notices" grep -q libuv "$root/usr/share/doc/cleave/NOTICES"

# What is left needs a licence, and an address for the maintainers.
lintian_errors() {
  lintian --fail-on none deploy/cleave.deb | sed -n 's/^E: cleave: \([^ ]*\).*/\1/p'
}
check "lintian" prints $'malformed-contact\nno-copyright-file' lintian_errors

units=("$root"/lib/systemd/system/cleaved.{service,socket})
check "exposure is at most 2.5" \
  systemd-analyze security --offline=true --threshold=25 --no-pager "${units[0]}"
sed -i "s|=/usr/bin/cleaved|=$root/usr/bin/cleaved|" "${units[0]}"
check "the units verify" systemd-analyze verify --recursive-errors=no --man=no "${units[@]}"
finish
