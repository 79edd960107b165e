# Traces a bash older than 4.1, such as that of macOS. The probe fills in the @WORDS@.
#
# Its xtrace goes to descriptor 2, after a prefix of at most 99 bytes. So a DEBUG trap reports each command's place
# and text, and turns xtrace on only where the command cannot notice, and the trace cannot end up in a value.
# shellcheck shell=bash disable=SC2016
__envrig_steps=0 __envrig_pipe=@TRACE@

# Fails if the command is not to be traced. $1 is its line.
__envrig_first_line=$LINENO; __envrig_announce() {
  builtin local mode=a "line=$1" "callers=${FUNCNAME[*]}"
  callers=${callers#__envrig_announce}
  # Inside any function, bash 3 takes off the first line of the one that it entered last, which is this one. It does
  # so for the trap, and for the command too unless that is a block.
  if [[ ${BASH_VERSINFO[0]} = 3 && ${callers//source/} = *[[:alnum:]]* ]]; then
    case $BASH_COMMAND in
      # The probe's own RETURN trap.
      '((${#BASH_SOURCE[@]} == 0))') builtin return 1 ;;
      'for '[!\(]* | 'case '* | 'select '*) line=$((line + __envrig_first_line)) ;;
      *) line=$((line + 2 * __envrig_first_line)) ;;
    esac
  fi
  if [[ ! -t 2 && ! /dev/fd/2 -ef $__envrig_pipe ]]; then
    if [[ -c /dev/fd/2 ]]; then exec 2>&247; else mode=t; fi
  fi
  # The head of a block is traced before its trap, so its text must do.
  case $BASH_COMMAND in 'for '* | 'case '* | *xtrace* | *DEBUG* | *SHELLOPTS* | *\$-* | *\$\{-*) mode=t ;; esac
  __envrig_steps=$((__envrig_steps + 1))
  PS4=$'\036'@NONCE@$'\037x\037'$BASH_SUBSHELL.$__envrig_steps$'\037'
  builtin printf '\036%s\037%s\037%s\037%s\037%s\037%s\037%s\037%s\037%s\035' @NONCE@ $mode "$BASH_SUBSHELL.$__envrig_steps" \
    $((${#BASH_SOURCE[@]} - 1)) "${BASH_SOURCE[1]-}" "$line" "${FUNCNAME[1]-}" "${PWD-}" "$BASH_COMMAND" >&247
  [[ $mode = a ]]
}

# The last word of the trap gives `$_` its value back.
set -T
# shellcheck disable=SC2154
trap '{ __envrig_last=$_; builtin set +x; } 2>/dev/null; if __envrig_announce $LINENO; then { builtin set -x; : "$__envrig_last"; } 2>/dev/null; else : "$__envrig_last"; fi' DEBUG
