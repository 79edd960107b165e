# The probe's functions, and those of a restored state. The probe fills in the @WORDS@.
#
# They must come from a file. In bash 3, each call of a function from `bash -c` takes an entry off BASH_SOURCE.
# shellcheck shell=bash disable=SC1090,SC1091,SC2154,SC2317

# Every way out that bash knows would run the logout file.
__envrig_end() { builtin kill -s KILL $$; }
exit() {
  local status=$?
  if ((BASH_SUBSHELL == 0)); then
    builtin printf 'at %s:%s\n' "${BASH_SOURCE[1]-}" "${BASH_LINENO[0]-}" >|@NAMES@
    __envrig_note || builtin :
    __envrig_end
  fi
  builtin exit "${@:-$status}"
}
logout() { exit "$@" || __envrig_end; }
trap __envrig_end HUP
enable -n history
history() { : __envrig_history; }
# A job that is spared the hang-up is still listed, so it is taken off the list.
disown() { builtin disown "${@/#-h/--}" || : __envrig_disown; }

__envrig_report() {
  builtin unset _omb_upgrade_reload_bashrc
  @PRINTER@ @PRINTER_ARGUMENT@ @END@ >|@VALUES@
  {
    builtin . @STATE@
    builtin compgen -A alias -P 'alias '
    builtin compgen -A function -P 'function '
    builtin echo jobs
    builtin jobs -p
  } >|@NAMES@
  builtin kill -s STOP $$
  __envrig_end
}

# The probe sends this signal when time has run out. A trap is told its command, but not its line.
__envrig_give_up() {
  builtin printf 'at %s:\n%s' "${BASH_SOURCE[1]-}" "$__envrig_command" >|@NAMES@
  @PRINTER@ @PRINTER_ARGUMENT@ @END@ >|@VALUES@
  builtin kill -s STOP $$
}
# bash 3 forgets that command at the trap's first one, but the words of a `for` come before that.
trap 'for __envrig_command in "$BASH_COMMAND"; do __envrig_give_up; done' URG

__envrig_note() { @PRINTER@ @PRINTER_ARGUMENT@ @NOTED@ >>@VALUES@; }

eval @BEFORE@
