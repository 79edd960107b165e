# Traces the start-up. The probe fills in the @WORDS@.
#
# zsh traces to descriptor 2, so plain xtrace would put its text, secrets included, into values and files. A DEBUG trap
# therefore announces each command's place and text, and turns xtrace on only where that is safe.
zmodload zsh/parameter
exec {__envrig_fd}>@TRACE@
typeset -g __envrig_is_on=1 __envrig_was_exec= __envrig_statuses= __envrig_none=
typeset -g __envrig_prefix=$'\036'@NONCE@$'\037%D{%s.%6.}\037%e\037%/\037'

# Announces the command. It succeeds if the command's words may be traced.
__envrig_announce() {
  builtin local has_percent=${options[promptpercent]-on}
  builtin emulate -L zsh +o multibyte
  builtin local first=${${ZSH_DEBUG_CMD[1,2000]}%%$'\n'*} form=a
  # A block's redirections, and a nameless function's arguments, stand on its last line.
  builtin local last=${ZSH_DEBUG_CMD[-300,-1]##*$'\n'}
  if [[ $last == (\}|done|fi|esac)\ * ]]; then first=": ${last#* }; $first"; fi
  case $first$ZSH_DEBUG_CMD[-200,-1] in
    # It could notice the trace, or would replace this trap.
    (*xtrace*|*\$-*|*\$\{-*|*trap\ *DEBUG*|*TRAPDEBUG*) form=t ;;
    # These are traced after their own redirections.
    (*(\]\]|\)\)|done|esac)\ (2|\&|)\>*|*\|\&*|*exec\ *\>*) form=t ;;
  esac
  if [[ ! -t 2 ]]; then
    # Nothing is lost where errors are dropped, or are put aside for the whole start-up, as themes do.
    if [[ -c /dev/fd/2 || ( -n $__envrig_was_exec && -f /dev/fd/2 ) ]]; then exec 2>&$__envrig_fd; else form=t; fi
  fi
  __envrig_was_exec=
  if [[ $first == *exec\ *\>* ]] && (( ZSH_SUBSHELL == 0 )); then __envrig_was_exec=yes; fi
  # Without `%` in prompts, as under `emulate sh`, the trace could not tell its place.
  [[ $has_percent == on ]] || form=t
  builtin print -rnu $__envrig_fd -- \
    "${(%)__envrig_prefix}$ZSH_SUBSHELL"$'\037'"$form"$'\037'"$funcfiletrace[1]"$'\037'"$funcstack[2]"$'\037'"$first"$'\035' 2>/dev/null
  PS4=$__envrig_prefix$ZSH_SUBSHELL$'\037x\037%x:%I\037%N\037'
  [[ $form == a ]]
}

# Each `for` has no round. It is the one command that xtrace does not show, and that leaves $pipestatus alone.
trap '
  for __envrig_none in ${${__envrig_statuses::=${pipestatus[*]}}:+}; do; done
  { builtin unsetopt xtrace; } 2>/dev/null
  '${__envrig_silence-}'
  if (( __envrig_is_on )) && __envrig_announce; then builtin setopt xtrace; fi
  for __envrig_none in ${${(A)pipestatus::=${(s: :)__envrig_statuses}}:+}; do; done
' DEBUG
