__envrig_follow() {
  # A trace must not show the values.
  { builtin emulate -L zsh; builtin unsetopt xtrace verbose } 2>/dev/null
  builtin eval "$({ builtin printf '%s\0' "$__envrig_place" "$PWD"; @PRINT@; } | command @PROGRAM@)"
}
builtin typeset -gH __envrig_place
chpwd_functions=(__envrig_follow ${chpwd_functions[@]+"${(@)chpwd_functions[@]:#__envrig_follow}"})
