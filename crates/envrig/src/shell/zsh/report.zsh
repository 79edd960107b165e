__envrig_code() {
  builtin local -a __envrig_own __envrig_quoting
  builtin local __envrig_file
  # Printing every function would take too long. The saved state's are known by their file, as those that zsh loads.
  builtin printf $__envrig_form'unchanged\0\0'
  builtin print -rN -- ${(k)functions}
  for __envrig_name in ${(k)functions_source[(R)^(${(b)__envrig_states}/state-*|*/_[^/]#|)]}; do
    [[ $__envrig_name == __envrig_* || ${functions_source[$__envrig_name]:t} == $__envrig_name ]] ||
      __envrig_own+=($__envrig_name)
  done
  builtin unsetopt multibyte
  builtin printf $__envrig_form'alias\0%s\0%s' "${(@kv)aliases}"
  builtin printf $__envrig_form'alias-g\0%s\0%s' "${(@kv)galiases}"
  builtin printf $__envrig_form'alias-s\0%s\0%s' "${(@kv)saliases}"
  for __envrig_name in $__envrig_own; do
    builtin printf $__envrig_form'function\0%s\0%s' $__envrig_name "$functions[$__envrig_name]"
    __envrig_file=$functions_source[$__envrig_name]
    [[ -z $1 || $__envrig_file == *.zwc* || -e $__envrig_file.zwc || -e ${__envrig_file:h}.zwc ]] ||
      __envrig_quoting+=($__envrig_name)
  done
  if [[ -n $__envrig_quoting ]] && builtin zcompile -c @SCRATCH@ $__envrig_quoting; then
    builtin printf $__envrig_form'compiled\0\0%s' "$(<@SCRATCH@)"
  fi
  builtin setopt multibyte
}
__envrig_definitions() {
  builtin local __envrig_name __envrig_form='\0\035envrig\035'
  builtin printf $__envrig_form'code\0umask\0builtin umask '
  builtin umask
  # `cd -` does not read OLDPWD. The second argument only makes this text change with the folder.
  builtin printf $__envrig_form'code\0folders\0() { builtin cd -q -- %s && builtin cd -q -- $1 } $PWD %s; dirstack=(%s)' \
    ${(qq)OLDPWD} ${(qq)PWD} "${(j: :)${(@qq)dirstack}}"
  (( ! @CODE@ )) || __envrig_code $1
  for __envrig_name in \
    ${(M)${(k)parameters[(R)*-special*~*-(export|local)*]}:#(F|CD)PATH} \
    ${${(k)parameters[(R)^(*-special*|undefined|*-local*|*-hideval*|scalar-export)]}:#__envrig_*}
  do
    builtin printf $__envrig_form'variable\0%s %s\0' $parameters[$__envrig_name] $__envrig_name
    builtin typeset -p -- $__envrig_name
  done
  builtin printf $__envrig_form'end\0\0'
}
__envrig_report() {
  builtin local __envrig_quotes=
  [[ ! -o rcquotes ]] || __envrig_quotes=on
  builtin emulate -LR zsh
  builtin setopt extendedglob
  (( ZSH_SUBSHELL == 0 && ! ${+__envrig_saved} )) || builtin return 0
  if [[ $1 != first ]]; then
    __envrig_saved=
    builtin printf '\0\035envrig\035%s\0%s\0%s' folder "$PWD" "$__envrig_place" environment '' ''
    @PRINT@
  fi
  __envrig_definitions $__envrig_quotes
}
__envrig_save() {
  { __envrig_report "$@" } >&@OUT@ 2>/dev/null
}
__envrig_states=@SCRATCH@
__envrig_states=${__envrig_states:h}
# The line may set a trap of its own, and `set -e` ends zsh without its exit hooks.
# Any other trap is off within a function.
() { builtin setopt localoptions nolocaltraps posixtraps; builtin trap __envrig_save EXIT }
builtin trap '[[ ! -o errexit ]] || __envrig_save' ZERR
zshexit_functions=(__envrig_save)
__envrig_save first
