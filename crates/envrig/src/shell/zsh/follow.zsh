__envrig_follow() {
  builtin emulate -L zsh
  builtin eval "$({ builtin printf '%s\0' "$__envrig_place" "$PWD"; @PRINT@; } | command @PROGRAM@)"
}
builtin typeset -gH __envrig_place
chpwd_functions=(__envrig_follow "${chpwd_functions[@]}")
