# Sourced after the start-up files, so their aliases are off while it is read. The probe fills in the @WORDS@.
[[ -o aliases ]] && __envrig_aliases=aliases || __envrig_aliases=no_aliases
\builtin \unsetopt \aliases \errexit \errreturn
{
  builtin setopt $__envrig_aliases
  builtin disable fc
  for __envrig_hook in precmd ${precmd_functions[@]+"${precmd_functions[@]}"}; do
    if builtin typeset -f -- "$__envrig_hook" >/dev/null; then "$__envrig_hook"; fi
  done
} always {
  builtin : @END@
  builtin trap - DEBUG
  builtin unsetopt xtrace
  # This also leaves zsh's default options, with `rcs` off.
  builtin source @STATE@ >|@NAMES@
  builtin print -rl -- 'alias '${(k)^aliases} 'function '${(k)^functions} ready >|@NAMES@
  @PRINTER@ @PRINTER_ARGUMENT@ @END@ >|@VALUES@
  builtin kill -s STOP $$
  builtin kill -s KILL $$
}
