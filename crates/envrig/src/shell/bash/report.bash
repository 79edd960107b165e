# shellcheck shell=bash disable=SC2050,SC2064,SC2154,SC2261
__envrig_definitions() {
  builtin printf '\0\035envrig\035%s\0%s\0' version "$BASH_VERSION" code umask
  builtin umask -p
  # The folder only makes this text change with it.
  builtin printf '\0\035envrig\035code\0folders\0builtin : %q; builtin dirs -c' "$PWD"
  [[ -z ${OLDPWD-} ]] || builtin printf '; OLDPWD=%q' "$OLDPWD"
  builtin local __envrig_at
  for ((__envrig_at = ${#DIRSTACK[@]} - 1; __envrig_at > 0; __envrig_at--)); do
    builtin printf '; builtin pushd -n %q >/dev/null' "${DIRSTACK[__envrig_at]}"
  done
  builtin printf '\0\035envrig\035%s\0\0' variables
  ((BASH_VERSINFO[0] < 4)) || builtin declare -p
  ((BASH_VERSINFO[0] > 3)) || builtin eval "\\builtin declare -p $(builtin compgen -v -S " \\") _"
  if [[ @CODE@ = 1 ]]; then
    builtin printf '\0\035envrig\035%s\0\0' aliases
    builtin alias -p
    builtin printf '\0\035envrig\035%s\0' functions
    builtin declare -F
    builtin printf '\0'
    builtin declare -f
  fi
  builtin printf '\0\035envrig\035%s\0\0' end
}
__envrig_save() {
  builtin local __envrig_status=$? __envrig_options=$-
  builtin set +aeux
  builtin trap - DEBUG ERR RETURN
  builtin printf '\0\035envrig\035%s\0%s\0%s' folder "$PWD" "$__envrig_place" environment '' ''
  @PRINT@
  __envrig_definitions
  [[ $__envrig_options != *e* ]] || builtin set -e
  builtin return "$__envrig_status"
}
# A shell has one EXIT trap, so the line's own is added to ours.
function trap {
  [[ ${1-} != -- ]] || builtin shift
  if (($# == 0)) || [[ $1 == -?* ]]; then
    builtin trap "$@"
    builtin return
  fi
  (($# > 1)) || builtin set -- - "$1"
  builtin local __envrig_signal __envrig_action="$1"
  builtin shift
  for __envrig_signal; do
    case $BASH_SUBSHELL:$__envrig_signal:$__envrig_action in
      0:0:* | 0:[Ee][Xx][Ii][Tt]:*)
        builtin trap -- "{ __envrig_save && \\builtin :; } >&@OUT@ 2>/dev/null; ${__envrig_action#-}" EXIT
        ;;
      # It would fire when this function returns.
      *:RETURN:[!-]*) builtin trap -- "[[ \${FUNCNAME-} = trap ]] || { $__envrig_action"$'\n}' RETURN ;;
      *) builtin trap -- "$__envrig_action" "$__envrig_signal" || builtin return ;;
    esac
  done
}
builtin declare -ft trap
trap - EXIT
__envrig_definitions >&@OUT@ 2>/dev/null
