# Traces a bash older than 4.1, such as that of macOS. The probe fills in the @WORDS@.
#
# Its xtrace goes to descriptor 2, after a prefix of at most 99 bytes. So a DEBUG trap reports each command's place
# and text, and turns xtrace on only where the command cannot notice, and the trace cannot end up in a value.
# shellcheck shell=bash
__envrig_steps=0 __envrig_pipe=@TRACE@

# Fails if the command is not to be traced. $1 is its line.
__envrig_announce() {
  builtin local mode=a
  if [[ ! -t 2 && ! /dev/fd/2 -ef $__envrig_pipe ]]; then
    if [[ -c /dev/fd/2 ]]; then exec 2>&247; else mode=t; fi
  fi
  case $BASH_COMMAND in *xtrace* | *DEBUG* | *SHELLOPTS* | *\$-* | *\$\{-*) mode=t ;; esac
  __envrig_steps=$((__envrig_steps + 1))
  PS4=$'\036'@NONCE@$'\037x\037'$BASH_SUBSHELL.$__envrig_steps$'\037'
  builtin printf '\036%s\037%s\037%s\037%s\037%s\037%s\037%s\037%s\037%s\035' @NONCE@ $mode "$BASH_SUBSHELL.$__envrig_steps" \
    $((${#BASH_SOURCE[@]} - 1)) "${BASH_SOURCE[1]-}" "$1" "${FUNCNAME[1]-}" "${PWD-}" "$BASH_COMMAND" >&247
  [[ $mode = a ]]
}

# The last word of the trap gives `$_` its value back.
set -T
# shellcheck disable=SC2154
trap '{ __envrig_last=$_; builtin set +x; } 2>/dev/null; if __envrig_announce $LINENO; then { builtin set -x; : "$__envrig_last"; } 2>/dev/null; else : "$__envrig_last"; fi' DEBUG
