# Read as .zshenv from a private ZDOTDIR. The host fills in the app's prefix and the words between at signs.
# Functions come before the user's files, so that no alias reaches them.
if (( ${+__ENVRIG_ZDOTDIR} )); then
  ZDOTDIR=$__ENVRIG_ZDOTDIR
  unset __ENVRIG_ZDOTDIR
else
  unset ZDOTDIR
fi
typeset -g __envrig_folder=@FOLDER@ __envrig_reported=@REPORTED@ __envrig_pending=yes __envrig_first=yes
typeset -g __envrig_pwd= __envrig_url= __envrig_text= __envrig_announced=

# Reads records of four fields: layer, action, name and value. They are data, and never evaluated.
__envrig_apply() {
  builtin emulate -L zsh
  local __envrig_layer __envrig_action __envrig_name __envrig_value __envrig_one __envrig_records="$(<$1)"
  for __envrig_layer __envrig_action __envrig_name __envrig_value in "${(@0)__envrig_records}"; do
    case $__envrig_layer in
      direnv) (( ${+functions[_direnv_hook]} )) && continue ;;
      mise) (( ${+functions[_mise_hook]} )) && continue ;;
    esac
    case $__envrig_action in
      set | default | unset)
        # Names such as `path` and `status` are zsh's own.
        [[ ${parameters[$__envrig_name]-} == *(readonly|array|association)* ]] && continue
        if [[ $__envrig_action == unset ]]; then
          builtin unset -- $__envrig_name
        elif [[ $__envrig_action == set ]] || (( ! ${+parameters[$__envrig_name]} )); then
          builtin typeset -gx -- "$__envrig_name=$__envrig_value"
        fi
        ;;
      front) path=("$__envrig_value" "${(@)path:#$__envrig_value}") ;;
      back) (( ${path[(Ie)$__envrig_value]} )) || path+=("$__envrig_value") ;;
      deny)
        for __envrig_one in ${(k)parameters[(I)$__envrig_name]}; do
          [[ ${parameters[$__envrig_one]-} == *export* && ${parameters[$__envrig_one]} != *readonly* ]] || continue
          [[ $__envrig_value == *" $__envrig_one "* ]] || builtin unset -- $__envrig_one
        done
        ;;
      say) builtin print -ru2 -- $__envrig_value ;;
      loading) [[ -z $__envrig_pending ]] || { __envrig_announced=yes; builtin print -ru2 -- $__envrig_value } ;;
      loaded) [[ -z $__envrig_announced ]] || builtin print -ru2 -- $__envrig_value ;;
    esac
  done
}

# Also runs before each command, for layers that became ready while it was typed.
__envrig_take_layers() {
  if [[ -n $__envrig_pending && -e $__envrig_folder/layers ]]; then
    __envrig_pending=
    __envrig_apply "$__envrig_folder/layers"
  fi
}

__envrig_encode_folder() {
  builtin emulate -L zsh -o no_multibyte
  local byte
  __envrig_pwd=$PWD __envrig_url=
  for byte in ${(s::)PWD}; do
    [[ $byte == [/._~A-Za-z0-9-] ]] || byte=%${(l:2::0:)$(( [##16] #byte & 255 ))}
    __envrig_url+=$byte
  done
}

# Adds a member to the JSON in __envrig_text.
__envrig_add_member() {
  local character code
  __envrig_text+=${__envrig_text:+,}\"$1\":\"
  for character in ${(s::)2[1,256]}; do
    code=$(( #character < 0 || #character > 65535 ? 65533 : #character ))
    (( code < 32 || code > 126 || code == 34 || code == 92 )) && character=\\u${(l:4::0:)$(( [##16] code ))}
    __envrig_text+=$character
  done
  __envrig_text+=\"
}

__envrig_prompt() {
  builtin emulate -L zsh
  __envrig_take_layers
  if [[ -n $__envrig_first ]]; then
    __envrig_first=
    [[ -e $__envrig_folder/first ]] && __envrig_apply $__envrig_folder/first
  fi
  # Some prompts redirect stdout while they start.
  [[ -w $TTY ]] || return 0
  local now="$THEAPP_AGENT_ID|${THEAPP_AGENT_ID:+$THEAPP_AGENT_COLOR}"
  if [[ $now != "$__envrig_reported" ]]; then
    __envrig_reported=$now __envrig_text=
    if [[ -n $THEAPP_AGENT_ID ]]; then
      __envrig_add_member THEAPP_AGENT_ID $THEAPP_AGENT_ID
      [[ -n $THEAPP_AGENT_COLOR ]] && __envrig_add_member THEAPP_AGENT_COLOR $THEAPP_AGENT_COLOR
    fi
    builtin printf '\033]16162;E;{%s}\a' "$__envrig_text" >$TTY
  fi
  [[ $PWD == "$__envrig_pwd" ]] || __envrig_encode_folder
  builtin printf '\033]7;file://%s%s\a' @MACHINE@ "$__envrig_url" >$TTY
}

# Runs once, after the first prompt's hooks, and takes the last place among them.
__envrig_install() {
  builtin emulate -L zsh
  typeset -ga precmd_functions preexec_functions
  precmd_functions=(${precmd_functions:#__envrig_(take_layers|install)} __envrig_prompt)
  preexec_functions+=(__envrig_take_layers)
  __envrig_prompt
}

muxlog() {
  builtin emulate -L zsh
  local target=host folder=$THEAPP_LOG_DIR version=$THEAPP_VERSION pointer file
  if [[ $1 == (host|srv) || $1 != */* && -f $folder/current-$1-v$version.path ]]; then
    target=$1
    shift
  fi
  pointer=$folder/current-$target-v$version.path
  if (( $# > 1 )); then
    builtin print -ru2 'usage: muxlog [host|srv] [tail|cat|PATTERN]'
    return 2
  elif [[ ! -r $pointer ]]; then
    builtin print -ru2 "muxlog: no current log of $target: $pointer is missing"
    return 1
  fi
  IFS= builtin read -r file <$pointer
  file=${file%$'\r'}
  case $file in
    /*) ;;
    '' | . | .. | */*)
      builtin print -ru2 "muxlog: $pointer must hold a file name or a whole path"
      return 1
      ;;
    *) file=$folder/$file ;;
  esac
  case $1 in
    '') if [[ -t 1 ]]; then command tail -n 50 -F -- $file; else command tail -n 50 -- $file; fi ;;
    tail) command tail -n 50 -F -- $file ;;
    cat) command cat -- $file ;;
    *) command grep -E -e $1 -- $file ;;
  esac
}

# The layers come before the user's hooks, which may show them. A scheduled command outlives a start-up file
# that replaces the list of hooks.
typeset -ga precmd_functions
precmd_functions+=(__envrig_take_layers)
{ zmodload zsh/sched && sched +0 '\__envrig_install'; } 2>/dev/null || precmd_functions+=(__envrig_install)

if [[ -r ${ZDOTDIR-$HOME}/.zshenv || -r ${ZDOTDIR-$HOME}/.zshenv.zwc ]]; then source "${ZDOTDIR-$HOME}/.zshenv"; fi
