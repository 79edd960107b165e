# Traces a bash older than 4.1, such as that of macOS. The probe fills in the @WORDS@.
#
# Its xtrace goes to descriptor 2, after a prefix of at most 99 bytes. So a DEBUG trap reports each command's place
# and text, and turns xtrace on only where the command cannot notice, and the trace cannot end up in a value.
# Each byte of the trap and of its function costs time, so trace.rs works out all that it can.
# shellcheck shell=bash disable=SC2016
__envrig_steps=0

# $1 is the command's line. The last argument gives `$_` its value back. It must call no function: bash 3 would count
# lines from that one.
__envrig_first_line=$LINENO; __envrig_announce() {
  case $BASH_COMMAND in
    # The probe's own RETURN trap.
    '((${#BASH_SOURCE[@]} == 0))') builtin return 0 ;;
    # The head of a block is traced before its trap, so its text must do.
    'for '* | 'case '* | *xtrace* | *DEBUG* | *SHELLOPTS* | *\$-* | *\$\{-*) __envrig_form=t ;;
    *)
      __envrig_form=a
      # /dev/null is turned into the way to the probe, which is a terminal too.
      if [[ ! -t 2 ]]; then
        if [[ -c /dev/fd/2 ]]; then exec 2>&247; else __envrig_form=t; fi
      fi ;;
  esac
  PS4=$'\036'@NONCE@$'\037x\037'$BASH_SUBSHELL.$((++__envrig_steps))$'\037'
  builtin printf $'\036'@NONCE@$'\037%s\037%s\037%s\037%s\037%s\037%s\037%s\037%s\035' "$__envrig_form" \
    "$BASH_SUBSHELL.$__envrig_steps" "${#BASH_SOURCE[@]}" "${BASH_SOURCE[1]-}" "$1" "${FUNCNAME[1]-}" "${PWD-}" "$BASH_COMMAND" >&247
  [[ $__envrig_form = t ]] || builtin set -x
}

if [[ ${BASH_VERSINFO[0]} = 3 ]]; then printf '\036%s\037first line\037%s\035' @NONCE@ $__envrig_first_line >&247; fi
set -T
# shellcheck disable=SC2154
trap '{ __envrig_last=$_; builtin set +x; } 2>/dev/null; __envrig_announce $LINENO "$__envrig_last"'"${__envrig_silence:+; $__envrig_silence}" DEBUG
