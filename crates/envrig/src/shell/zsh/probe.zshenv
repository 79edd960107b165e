# Read as .zshenv from a private ZDOTDIR. The probe fills in the @WORDS@.
if (( ${+__ENVRIG_ZDOTDIR} )); then
  ZDOTDIR=$__ENVRIG_ZDOTDIR
  unset __ENVRIG_ZDOTDIR
else
  unset ZDOTDIR
fi
unset ZSH_EXECUTION_STRING
DISABLE_AUTO_UPDATE=true

# Every way out that zsh knows would run the logout files and save the history.
function exit logout bye {
  local __envrig_status=$?
  if (( ZSH_SUBSHELL == 0 )); then builtin kill -s KILL $$; fi
  builtin exit ${1:-$__envrig_status}
}
trap 'builtin kill -s KILL $$' HUP
disable fc
function fc { : __envrig_fc }

# zsh traces to descriptor 2, so before each command this looks at where that leads:
# - the terminal or our pipe: trace;
# - another device, which is /dev/null: send it to our pipe, and trace;
# - a file or a pipe, which may end up in a value: report only the command's text.
# Loops and tests print their trace after their own redirections, so those are judged by their text too.
# The first line saves $pipestatus in passing. The last restores it from a loop of no rounds, which is neither traced nor a pipeline itself.
if [[ @TRACED@ == yes ]]; then
  exec {__envrig_fd}>@TRACE@ {__envrig_null}>/dev/null
  typeset -ga __envrig_pipes
  typeset -g __envrig_none __envrig_prefix=$'\036'@NONCE@$'\037%D{%s.%6.}\037%e\037%x\037%I\037%N\037%/\037'
  typeset -g __envrig_traced=$'\037x\037' __envrig_untraced=$'\037t\037' __envrig_pipe=@TRACE@
  trap '
    { builtin unsetopt xtrace ${${(A)__envrig_pipes::=${pipestatus[@]}}:+}; } 2>&$__envrig_null
    if [[ -o localtraps && ${(%):-%N} == comp(init|audit|def|dump) ]]; then
      builtin trap - DEBUG
    elif [[ ( -c /dev/fd/2 || /dev/fd/2 -ef $__envrig_pipe ) &&
        $ZSH_DEBUG_CMD != (for|select|case|\[\[|\(\()" "*(2\>[^$'\''\n'\'']|\|\&)* ]]; then
      if [[ ! -t 2 && -c /dev/fd/2 ]]; then exec 2>&$__envrig_fd; fi
      PS4=$__envrig_prefix$ZSH_SUBSHELL$__envrig_traced
      builtin setopt xtrace
    else
      builtin print -ru $__envrig_fd -- "${(%)__envrig_prefix}$ZSH_SUBSHELL$__envrig_untraced${(q)ZSH_DEBUG_CMD}"
    fi
    for __envrig_none in ${${(A)pipestatus::=${__envrig_pipes[@]}}:+}; do; done
  ' DEBUG
fi

# An assignment runs the report first, and leaves the command and its redirections as they are.
__envrig_note() { @PRINTER@ @PRINTER_ARGUMENT@ @NOTED@ >>@VALUES@; }
if [ @NOTES_EXEC@ = yes ]; then alias exec='__envrig_noted=$(__envrig_note) exec'; fi

if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then source ${ZDOTDIR-$HOME}/.zshenv; fi
