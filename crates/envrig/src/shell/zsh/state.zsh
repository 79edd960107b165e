# Prints the shell's state. It is sourced with the user's options and aliases in force, and leaves zsh's default options.
\builtin \printf '\0\035envrig\035%s\0%s\0' \version "$ZSH_VERSION ${ZSH_PATCHLEVEL-}" \options ''
\builtin \set \+o
[[ ! -o rcquotes ]] || __envrig_quotes=$__ENVRIG_PROBE/quotes.zwc
\builtin \emulate \-R \zsh
\builtin \unsetopt \aliases \rcs \xtrace
# powerlevel10k's own are a megabyte, and only draw the prompt.
builtin unfunction -m '_p9k_*' 2>/dev/null
() {
  builtin local __envrig_name __envrig_type __envrig_form='\0\035envrig\035'
  builtin printf $__envrig_form'modules\0\0'
  builtin zmodload -LF
  builtin printf $__envrig_form'setting\0%s\0' hash
  builtin hash -dL
  builtin printf $__envrig_form'setting\0%s\0' functions
  builtin functions -M
  if builtin zmodload -e zsh/zutil; then
    builtin printf $__envrig_form'setting\0%s\0' zstyle
    builtin zstyle -L
  fi
  builtin printf $__envrig_form'disabled\0%s\0' "${(@k)dis_builtins}"
  # `printf` would count each text's characters.
  builtin unsetopt multibyte
  builtin printf $__envrig_form'alias\0%s\0%s' "${(@kv)aliases}"
  builtin printf $__envrig_form'alias-g\0%s\0%s' "${(@kv)galiases}"
  builtin printf $__envrig_form'alias-s\0%s\0%s' "${(@kv)saliases}"
  builtin printf $__envrig_form'function\0%s\0%s' "${(@kv)functions}"
  # Under `rc_quotes` the text above may be wrong. See quotes.rs.
  builtin local __envrig_file="*'*'*'*"
  builtin local -a __envrig_quoting
  [[ -z $__envrig_quotes ]] || for __envrig_name in ${(k)functions[(R)$__envrig_file]}; do
    __envrig_file=$functions_source[$__envrig_name]
    [[ $__envrig_file == *.zwc* || -e $__envrig_file.zwc || -e ${__envrig_file:h}.zwc ]] || __envrig_quoting+=($__envrig_name)
  done
  if [[ -n $__envrig_quoting ]] && builtin zcompile -c $__envrig_quotes $__envrig_quoting 2>/dev/null; then
    builtin printf $__envrig_form'compiled\0\0%s' "$(<$__envrig_quotes)"
  fi
  builtin setopt multibyte
  builtin printf $__envrig_form'autoload\0\0'
  builtin functions -u
  builtin printf $__envrig_form'unique\0%s\0' ${(k)parameters[(R)*-unique*-special*]}
  builtin setopt extendedglob
  # The other special ones describe one process, or act only on a terminal.
  for __envrig_name in \
    ${(M)${(k)parameters[(R)*-special*~*-(export|local)*]}:#((F|CD|MAN|MODULE_)PATH|(|READ)NULLCMD|WORDCHARS|HISTSIZE|SAVEHIST|LANG|LC_*)} \
    ${${(k)parameters[(R)^(*-special*|undefined|*-local*|scalar-export)]}:#_(p9k|_p9k|POWERLEVEL9K|_envrig)_*}
  do
    __envrig_type=$parameters[$__envrig_name]
    [[ $__envrig_type != *-hideval* ]] || builtin typeset -g +H -- $__envrig_name
    builtin printf $__envrig_form'variable\0%s %s\0' $__envrig_type $__envrig_name
    builtin typeset -p -- $__envrig_name
  done
  builtin unsetopt extendedglob
  builtin printf $__envrig_form'end\0\0'
}
