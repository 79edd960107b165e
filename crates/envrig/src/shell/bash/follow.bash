# shellcheck shell=bash
__envrig_folder=$PWD
# Its argument is `$_`, which a trap would otherwise change.
__envrig_follow() {
  [[ ${PWD-} != "$__envrig_folder" ]] || builtin return 0
  __envrig_folder=${PWD-}
  builtin eval "$({ builtin printf '%s\0' "$__envrig_place" "$__envrig_folder"; @PRINT@; } | command @PROGRAM@)"
}
for __envrig_name in cd pushd popd; do
  builtin declare -F $__envrig_name >/dev/null ||
    builtin eval "function $__envrig_name { builtin $__envrig_name \"\$@\" && { __envrig_follow || :; }; }"
done
builtin unset __envrig_name
