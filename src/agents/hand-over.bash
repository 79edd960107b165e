# shellcheck shell=bash
# Written by `envrig agent setup`, and removed by `envrig agent remove`. bash or zsh reads it before an agent's command.
if @IS_A_COMMAND@; then
  if [[ ${BASH_ENV-} == @FOLDER@/* ]]; then
    unset BASH_ENV
    [[ -z ${ENVRIG_OWN_BASH_ENV-} ]] || export BASH_ENV=$ENVRIG_OWN_BASH_ENV
  fi
  if [[ ${ZDOTDIR-} == @FOLDER@ ]]; then
    unset ZDOTDIR
    [[ -z ${ENVRIG_OWN_ZDOTDIR-} ]] || export ZDOTDIR=$ENVRIG_OWN_ZDOTDIR
  fi
  unset ENVRIG_OWN_BASH_ENV ENVRIG_OWN_ZDOTDIR
  # The shell first reads what it would have read, so that it can go on without envrig.
  # shellcheck disable=SC1090,SC1091
  if [[ -n ${ZSH_VERSION-} ]]; then
    [[ ! -r ${ZDOTDIR:-$HOME}/.zshenv ]] || . "${ZDOTDIR:-$HOME}/.zshenv"
  else
    [[ ! -r ${BASH_ENV-} ]] || . "$BASH_ENV"
  fi
  __envrig_call=(-- "${ZSH_ARGZERO:-$BASH}" "${ZSH_EXECUTION_STRING:-${BASH_EXECUTION_STRING-}}")
  if [[ $# == 0 && $- != *[eiux]* ]] &&
    @ENVRIG@ agent line @AGENT@ --check "${__envrig_call[@]}" </dev/null >/dev/null 2>&1; then
    exec @ENVRIG@ agent line @AGENT@ "${__envrig_call[@]}"
  fi
  unset __envrig_call
fi
