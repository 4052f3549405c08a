# shellcheck shell=bash
# Counts checks in shell tests, and adds up the totals that tests end with.

passed=0 failed=0 skipped=0

# Runs a command as one check: check DESCRIPTION COMMAND...
check() {
  if "${@:2}"; then
    ((++passed))
  else
    ((++failed))
    echo "failed: $1"
  fi
}

# For check: whether a command succeeds and prints this: prints TEXT COMMAND...
prints() {
  local output
  output=$("${@:2}") && [[ $output == "$1" ]] && return
  printf 'expected: %s\nprinted: %s\n' "$1" "$output"
  return 1
}

# Adds the last totals in each log. A bad status is a failure even if no log shows one.
#   add_logs STATUS LOG...
add_logs() {
  local log good bad unrun before=$failed
  for log in "${@:2}"; do
    read -r good _ bad _ unrun _ < <(grep -Ea '^[0-9]+ passed, [0-9]+ failed, [0-9]+ skipped$' "$log" |
      tail -n 1) || continue
    passed=$((passed + good)) failed=$((failed + bad)) skipped=$((skipped + unrun))
  done
  if (($1 != 0 && failed == before)); then ((++failed)); fi
}

# Prints the totals, and fails if any check did. It is a script's last command.
finish() {
  echo "$passed passed, $failed failed, $skipped skipped"
  ((failed == 0))
}
