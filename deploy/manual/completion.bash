# shellcheck shell=bash
# Completion for cleave and cleaved. It reads their --help, and never contacts a daemon.

_cleave() {
  local program=$1 word=$2 previous=$3 command=() choices='' help
  if [[ $program != *cleaved ]] && ((COMP_CWORD > 1)); then command=("${COMP_WORDS[1]}"); fi
  help=$("$program" "${command[@]}" --help 2>/dev/null)

  if [[ $word == -* ]]; then
    choices=$(grep -oE -- '--[a-z][a-z-]*' <<<"$help")
  elif [[ $previous =~ ^--[a-z-]+$ ]]; then
    # A flag that is shown as `--engine auto|cpu|cuda`.
    choices=$(sed -nE "s/^  $previous ([a-z0-9]+(\|[a-z0-9]+)+)( .*)?$/\1/p" <<<"$help" | tr '|' ' ')
  elif ((COMP_CWORD == 1)); then
    choices=$(sed -nE '/^Usage:$/,/^$/s/^  cleave ([a-z]+) .*/\1/p' <<<"$help")
  elif [[ $previous == machine ]]; then
    choices='list show dot'
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}

complete -o default -F _cleave cleave cleaved
