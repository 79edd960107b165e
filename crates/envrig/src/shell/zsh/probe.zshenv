# Read as .zshenv from a private ZDOTDIR. The probe fills in the @WORDS@.
if (( ${+__ENVRIG_ZDOTDIR} )); then
  ZDOTDIR=$__ENVRIG_ZDOTDIR
  unset __ENVRIG_ZDOTDIR
else
  unset ZDOTDIR
fi
unset ZSH_EXECUTION_STRING

# oh-my-zsh must neither update nor ask. A pattern with more parts comes before the user's own.
zstyle '(:omz:update|:__envrig_:a:b:c)' mode disabled
# Older versions know only this switch.
if [[ @HAS_OH_MY_ZSH@ == yes ]]; then DISABLE_AUTO_UPDATE=true; fi

# Every way out that zsh knows would run the logout files and save the history.
function exit logout bye {
  local __envrig_status=$?
  if (( ZSH_SUBSHELL == 0 )); then __envrig_tell_place && { __envrig_note || builtin :; builtin kill -s KILL $$ }; fi
  builtin exit ${1:-$__envrig_status}
}
trap 'builtin kill -s KILL $$' HUP
disable fc
function fc { : __envrig_fc }

# Tells the line that called the function which calls this.
__envrig_tell_place() { builtin print -r -- "at ${funcfiletrace[@]:1:1}" >|@NAMES@ }
__envrig_note() { @PRINTER@ @PRINTER_ARGUMENT@ @NOTED@ >>@VALUES@; }

# The probe sends this signal when time has run out.
TRAPURG() {
  __envrig_tell_place
  @PRINTER@ @PRINTER_ARGUMENT@ @END@ >|@VALUES@
  builtin kill -s STOP $$
}

eval @BEFORE@

if [[ @TRACED@ == yes ]]; then source @TRACER@; fi

# An assignment runs the report first, and leaves the command and its redirections as they are.
if [ @NOTES_EXEC@ = yes ]; then alias exec='__envrig_noted=$(__envrig_note) exec'; fi

if [[ @STARTS_UP@ == yes && -r ${ZDOTDIR-$HOME}/.zshenv ]]; then source ${ZDOTDIR-$HOME}/.zshenv; fi
