# Loads a function from its file. The stub that called this then calls it, with `$?` as it was.
# shellcheck shell=bash disable=SC1090
__envrig_load() {
  builtin local __envrig_status=$? __envrig_after=:
  if builtin shopt -q expand_aliases; then __envrig_after='builtin shopt -s expand_aliases'; fi
  builtin shopt -q extglob || __envrig_after="$__envrig_after; builtin shopt -u extglob"
  builtin shopt -u expand_aliases
  builtin shopt -s extglob
  if ! builtin source @FOLDER@/"$1" 2>/dev/null || [[ ! -s @FOLDER@/$1 ]]; then
    builtin echo "envrig: the saved function ${FUNCNAME[1]-} was removed while this command ran" >&2
    builtin exit 125
  fi
  builtin eval "$__envrig_after"
  builtin return "$__envrig_status"
}
