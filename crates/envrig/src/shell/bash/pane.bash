# The start-up file of a pane's bash. The host fills in the app's prefix and the words between at signs.
# Functions come before the user's files, so that no alias reaches them.
# shellcheck shell=bash disable=SC1001,SC1090,SC1091,SC2016,SC2050,SC2194
if [[ @POSIX@ == yes ]]; then
  if [[ ${__ENVRIG_ENV+set} ]]; then ENV=$__ENVRIG_ENV; else unset ENV; fi
  unset __ENVRIG_ENV
  set +o posix
  # What POSIX mode leaves behind.
  shopt -u inherit_errexit shift_verbose 2>/dev/null
  __envrig_file=@HISTFILE@
  if [[ ! $__envrig_file ]]; then HISTFILE=~/.bash_history; fi
  if [[ ${MAILCHECK-} == 600 ]]; then MAILCHECK=60; fi
fi
__envrig_folder=@FOLDER@ __envrig_reported=@REPORTED@ __envrig_pending=yes __envrig_first=yes
__envrig_pwd='' __envrig_url='' __envrig_text='' __envrig_messages='' __envrig_announced='' __envrig_trapped=''

# Reads records of four fields: layer, action, name and value. They are data, and never evaluated.
__envrig_apply() {
  local __envrig_field __envrig_at __envrig_name __envrig_value
  local -a __envrig_fields=()
  while LC_ALL=C IFS='' builtin read -r -d '' __envrig_field; do __envrig_fields+=("$__envrig_field"); done <"$1"
  for ((__envrig_at = 0; __envrig_at + 3 < ${#__envrig_fields[@]}; __envrig_at += 4)); do
    case ${__envrig_fields[__envrig_at]} in
      direnv) if builtin declare -F _direnv_hook >/dev/null; then continue; fi ;;
      mise) if builtin declare -F _mise_hook >/dev/null; then continue; fi ;;
    esac
    __envrig_name=${__envrig_fields[__envrig_at + 2]} __envrig_value=${__envrig_fields[__envrig_at + 3]}
    case ${__envrig_fields[__envrig_at + 1]} in
      set) builtin export "$__envrig_name=$__envrig_value" 2>/dev/null || : ;;
      default) [[ ${!__envrig_name+set} ]] || builtin export "$__envrig_name=$__envrig_value" 2>/dev/null || : ;;
      unset) builtin unset -v "$__envrig_name" 2>/dev/null || : ;;
      front | back) __envrig_add_to_path "${__envrig_fields[__envrig_at + 1]}" "$__envrig_value" ;;
      deny) __envrig_deny "$__envrig_name" "$__envrig_value" ;;
      say) __envrig_messages+=$__envrig_value$'\n' ;;
      await) __envrig_await_layers ;;
      loading) [[ ! $__envrig_pending ]] || __envrig_announced=yes __envrig_messages+=$__envrig_value$'\n' ;;
      loaded) [[ ! $__envrig_announced ]] || __envrig_messages+=$__envrig_value$'\n' ;;
    esac
  done
}

__envrig_add_to_path() {
  local entry=$2 rest=:${PATH-}:
  case $OSTYPE in msys* | cygwin*) entry=$(cygpath -u "$entry") ;; esac
  if [[ $1 == back ]]; then
    [[ $rest == *:"$entry":* ]] || PATH=${PATH:+$PATH:}$entry
  else
    while [[ $rest == *:"$entry":* ]]; do rest=${rest%%:"$entry":*}:${rest#*:"$entry":}; done
    rest=${rest#:} rest=${rest%:}
    PATH=$entry${rest:+:$rest}
  fi
}

__envrig_deny() {
  local __envrig_one
  while IFS='' builtin read -r __envrig_one; do
    # shellcheck disable=SC2053
    [[ $__envrig_one != $1 || $2 == *" $__envrig_one "* ]] || builtin unset -v "$__envrig_one" 2>/dev/null || :
  done < <(builtin compgen -e)
}

__envrig_take_layers() {
  if [[ $__envrig_pending && -e $__envrig_folder/layers ]]; then
    __envrig_pending=''
    if [[ $__envrig_trapped ]]; then builtin trap - URG; fi
    __envrig_apply "$__envrig_folder/layers"
  fi
}

# bash has no hook before a command but the DEBUG trap, which is often taken and misses a subshell. So the host sends
# SIGURG once the layers are ready, and bash runs a pending trap before any command. The argument keeps `$_`.
__envrig_await_layers() {
  if [[ ! $__envrig_pending || $(builtin trap -p URG) ]]; then return; fi
  __envrig_trapped=yes
  builtin trap '__envrig_take_layers "$_"' URG
  # The signal may have come before the trap.
  __envrig_take_layers
}

__envrig_encode_folder() {
  local LC_ALL=C at byte
  __envrig_pwd=${PWD-} __envrig_url=''
  for ((at = 0; at < ${#__envrig_pwd}; at++)); do
    byte=${__envrig_pwd:at:1}
    if [[ $byte != [/._~A-Za-z0-9-] ]]; then
      builtin printf -v byte %d "'$byte"
      builtin printf -v byte %%%02X $((byte & 255))
    fi
    __envrig_url+=$byte
  done
}

# Adds a member to the JSON in __envrig_text.
__envrig_add_member() {
  local at character code
  __envrig_text+=${__envrig_text:+,}\"$1\":\"
  for ((at = 0; at < ${#2} && at < 256; at++)); do
    character=${2:at:1}
    builtin printf -v code %d "'$character"
    if ((code < 0 || code > 65535)); then code=65533; fi
    if ((code < 32 || code > 126 || code == 34 || code == 92)); then builtin printf -v character '\\u%04x' "$code"; fi
    __envrig_text+=$character
  done
  __envrig_text+=\"
}

__envrig_prompt() {
  local __envrig_status=$? __envrig_now
  __envrig_take_layers
  if [[ $__envrig_first ]]; then
    __envrig_first=''
    if [[ -e $__envrig_folder/first ]]; then __envrig_apply "$__envrig_folder/first"; fi
  fi
  # Messages wait for a prompt: the trap may run while a line is being typed.
  builtin printf %s "$__envrig_messages" >&2
  __envrig_messages=''
  if [[ -t 1 ]]; then
    __envrig_now="${THEAPP_AGENT_ID-}|${THEAPP_AGENT_ID:+${THEAPP_AGENT_COLOR-}}"
    if [[ $__envrig_now != "$__envrig_reported" ]]; then
      __envrig_reported=$__envrig_now __envrig_text=''
      if [[ ${THEAPP_AGENT_ID-} ]]; then
        __envrig_add_member THEAPP_AGENT_ID "$THEAPP_AGENT_ID"
        if [[ ${THEAPP_AGENT_COLOR-} ]]; then __envrig_add_member THEAPP_AGENT_COLOR "$THEAPP_AGENT_COLOR"; fi
      fi
      builtin printf '\033]16162;E;{%s}\a' "$__envrig_text"
    fi
    if [[ ${PWD-} != "$__envrig_pwd" ]]; then __envrig_encode_folder; fi
    builtin printf '\033]7;file://%s%s\a' @MACHINE@ "$__envrig_url"
  fi
  return "$__envrig_status"
}

# shellcheck disable=SC2128,SC2178,SC2179
__envrig_install() {
  # The name is behind a variable that is not exported, so a child shell that inherits PROMPT_COMMAND runs nothing.
  # `&& :` hands the status on without setting off an ERR trap.
  local call='${__envrig_hook-} && :'
  __envrig_hook=__envrig_prompt
  builtin export -n __envrig_hook
  builtin unset __envrig_file
  __envrig_take_layers
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
    # As an element of its own, it outlives an assignment. But an array cannot be exported.
    local attributes=''
    if [[ ${PROMPT_COMMAND[*]+set} ]]; then builtin eval 'attributes=${PROMPT_COMMAND[*]@a}'; fi
    if [[ $attributes == *r* ]]; then return; fi
    if [[ $attributes != *x* || $attributes == *a* ]]; then
      PROMPT_COMMAND[0]=${PROMPT_COMMAND[0]-}
      PROMPT_COMMAND+=("$call")
      return
    fi
  fi
  # A new line can follow anything: a `;`, a `&` or a comment.
  PROMPT_COMMAND=${PROMPT_COMMAND:+$PROMPT_COMMAND$'\n'}$call
}

muxlog() {
  local target=host folder=${THEAPP_LOG_DIR-} version=${THEAPP_VERSION-} pointer log=''
  if [[ ${1-} == host || ${1-} == srv || ${1-} != */* && -f $folder/current-${1-}-v$version.path ]]; then
    target=$1
    shift
  fi
  pointer=$folder/current-$target-v$version.path
  if (($# > 1)); then
    builtin echo 'usage: muxlog [host|srv] [tail|cat|PATTERN]' >&2
    return 2
  elif [[ ! -r $pointer ]]; then
    builtin printf 'muxlog: no current log of %s: %s is missing\n' "$target" "$pointer" >&2
    return 1
  fi
  IFS='' builtin read -r log <"$pointer" || :
  log=${log%$'\r'}
  case $log in
    /* | ?:[/\\]*) ;;
    '' | . | .. | */*)
      builtin printf 'muxlog: %s must hold a file name or a whole path\n' "$pointer" >&2
      return 1
      ;;
    *) log=$folder/$log ;;
  esac
  case ${1-} in
    '') if [[ -t 1 ]]; then command tail -n 50 -F -- "$log"; else command tail -n 50 -- "$log"; fi ;;
    tail) command tail -n 50 -F -- "$log" ;;
    cat) command cat -- "$log" ;;
    *) command grep -E -e "$1" -- "$log" ;;
  esac
}

# One command, so that all of it is parsed before the user's aliases exist. Their files run at the top level,
# where `declare` makes globals.
{
  case @FILES@ in
    profile)
      if [[ -r /etc/profile ]]; then builtin . /etc/profile || :; fi
      for __envrig_file in ~/.bash_profile ~/.bash_login ~/.profile; do [[ ! -e $__envrig_file ]] || break; done
      ;;
    rc)
      __envrig_file=@RCFILE@
      case $__envrig_file in
        '') __envrig_file=~/.bashrc ;;
        \~/*) __envrig_file=~/${__envrig_file#??} ;;
        [!/]*) __envrig_file=./$__envrig_file ;;
      esac
      ;;
    *) __envrig_file='' ;;
  esac
  if [[ -e $__envrig_file ]]; then builtin . "$__envrig_file" || :; fi
  __envrig_install
}
