# Runs as `bash -c`, which reads it a line at a time. Whatever follows the start-up files must be proof against
# their aliases and functions, hence `\builtin`. The probe fills in the @WORDS@.
# shellcheck shell=bash disable=SC1001,SC1090,SC1091,SC2034,SC2050,SC2317
unset BASH_EXECUTION_STRING

# oh-my-bash must neither update nor ask. Older versions know only the second switch.
_omb_upgrade_reload_bashrc=__envrig_switch
if [ @HAS_OH_MY_BASH@ = yes ]; then DISABLE_AUTO_UPDATE=true; fi

. @FUNCTIONS@

# With `set -e`, a file whose last test is false would end the shell, which bash's own reading does not do.
trap 'if ((${#BASH_SOURCE[@]} == 0)); then builtin set +e; fi' RETURN

# Setting HISTFILESIZE cuts the history file short at once.
if [ "${HISTFILE-}" = ~/.bash_history ]; then HISTFILE=@HISTORY@; fi

if [ @TRACED@ = yes ]; then
  exec 247>@TRACE@
  export -n PS4 BASH_XTRACEFD
  if [ @AS_BASH_3@ = no ] && ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 401)); then
    # shellcheck disable=SC2016
    PS4=$'\036'@NONCE@$'\037${EPOCHREALTIME-}\037${#BASH_SOURCE[@]}\037$BASH_SUBSHELL\037${BASH_SOURCE-}\037$LINENO\037${FUNCNAME-}\037${PWD-}\037$BASH_COMMAND\035'
    BASH_XTRACEFD=247
    set -x
  else
    . @OLD_TRACER@
  fi
fi

# An assignment runs the report first, and leaves the command and its redirections as they are.
if [ @NOTES_EXEC@ = yes ]; then alias exec='__envrig_noted=$(__envrig_note) exec'; fi

__envrig_system=/etc/bash.bashrc __envrig_own=~/.bashrc
if [ @LOGIN@ = yes ]; then __envrig_system=/etc/profile; fi
if [ @STARTS_UP@ = no ]; then __envrig_system=/dev/null __envrig_own=/dev/null; fi
if [ -r $__envrig_system ]; then . $__envrig_system; fi
if [[ @LOGIN@ = yes ]]; then
  for __envrig_own in ~/.bash_profile ~/.bash_login ~/.profile; do [[ -e $__envrig_own ]] && \builtin break; done
fi
if [[ -r $__envrig_own ]]; then \builtin . "$__envrig_own"; fi
# A terminal on a Linux desktop reads .bashrc, whatever the login files did. If they name it, the probe tells whether
# they have opened it.
if [[ @READS_BASHRC@ = yes ]]; then
  __envrig_opened=no
  if [[ @NAMES_BASHRC@ = yes ]]; then
    \builtin printf 'opened?\n' >|@NAMES@
    IFS= \builtin read -r __envrig_opened <@ANSWERS@
  fi
  if [[ $__envrig_opened = no ]]; then \builtin . ~/.bashrc; fi
fi
\builtin set +e +u
\builtin trap - RETURN
if [[ @HAS_AFTER@ = yes ]]; then \builtin . @AFTER@; fi
# Outside a file, bash counts a function's lines from its start.
\builtin . @HOOKS@
\builtin : @END@
\builtin printf 'ready\n\0\035envrig\035trap\0\0' >|@NAMES@
\builtin trap -p DEBUG >|@NAMES@
\builtin trap - DEBUG
\builtin set +e +x ${__envrig_steps+"+T"} ${__envrig_silence+"+T"}
\__envrig_report
