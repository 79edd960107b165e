# shellcheck shell=bash disable=SC2154
__envrig_folder=$PWD
# Its argument is `$_`, which a trap would otherwise change. A trace must not show the values.
__envrig_follow() {
  { builtin local __envrig_options="${-//[^avx]/}"; builtin set +avx; } 2>/dev/null
  if [[ ${PWD-} != "$__envrig_folder" ]]; then
    __envrig_folder=${PWD-}
    builtin eval "$({ builtin printf '%s\0' "$__envrig_place" "$__envrig_folder"; @PRINT@; } | command @PROGRAM@)"
  fi
  [[ -z $__envrig_options ]] || builtin set "-$__envrig_options"
}
for __envrig_name in cd pushd popd; do
  builtin declare -F $__envrig_name >/dev/null ||
    builtin eval "function $__envrig_name { builtin $__envrig_name \"\$@\" && { __envrig_follow || :; }; }"
done
builtin unset __envrig_name
