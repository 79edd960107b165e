# The pieces of the trap in trace.zsh that choose a command's form from its text and its function's name.
#
# Patterns without quotes are compiled only once, hence `[[:blank:]]`. They run with the user's options, so they have
# no groups.

# Empties the form of a command that needs no record. What is inside a block has its own turn, so a block needs none
# if nothing follows its end.
__envrig_pass_over='
  case $ZSH_DEBUG_CMD in
    *"$__envrig_newline"*)
      __envrig_text=${ZSH_DEBUG_CMD[0,80]} __envrig_form=block
      case $__envrig_text in
        if[[:blank:]]*) [[ $ZSH_DEBUG_CMD == *"${__envrig_newline}fi "* ]] || __envrig_quiet[$-$ZSH_DEBUG_CMD]=0 __envrig_form= ;;
        while[[:blank:]]*) [[ $ZSH_DEBUG_CMD == *"${__envrig_newline}done "* ]] || __envrig_form= ;;
        *)
          [[ $__envrig_text != "{$__envrig_newline"* && ${__envrig_text#* } != "() {$__envrig_newline"* ]] ||
            [[ $ZSH_DEBUG_CMD == *"$__envrig_newline} "* ]] || __envrig_form= ;;
      esac ;;
    bindkey[[:blank:]]*|zle[[:blank:]]*|compdef[[:blank:]]*|autoload[[:blank:]]*|add-zsh-hook[[:blank:]]*|bind2maps[[:blank:]]*)
      case $ZSH_DEBUG_CMD in *" && "*|*" |"*) ;; *) __envrig_form= ;; esac ;;
    break|continue|return|true|emulate?-L?zsh|builtin?local?__envrig_*) __envrig_form= ;;
    # These change what globs match.
    setopt*[Gg][Ll][Oo][Bb]*|unsetopt*[Gg][Ll][Oo][Bb]*) ;;
    # What these are made of is kept, so it counts.
    alias[[:blank:]]*|zstyle[[:blank:]]*|return[[:blank:]]*|setopt[[:blank:]]*|unsetopt[[:blank:]]*|\
    zmodload[[:blank:]]*|unalias[[:blank:]]*|unfunction[[:blank:]]*|is-at-least[[:blank:]]*)
      case $ZSH_DEBUG_CMD in
        *[\$\&\|]*) case ${(S)ZSH_DEBUG_CMD//$__envrig_quote*$__envrig_quote} in *\$*|*" && "*|*" |"*) ;; *) __envrig_form= ;; esac ;;
        *) __envrig_form= ;;
      esac ;;
  esac'

# Even a trap that does nothing triples the time of a function, and more in the line editor. These few are long and need
# no trace. So before the first command of one, the trap calls it, which sets off no trap, and then returns from it.
__envrig_take_over='
  case $0 in
    compinit|promptinit|_zsh_highlight_bind_widgets|_zsh_autosuggest_bind_widgets)
      [[ ${functions[$0]-} != "$__envrig_tab$ZSH_DEBUG_CMD"* ]] || __envrig_form=taken_over ;;
  esac'

# Functions that only set up completion, or draw the prompt or the line, are quiet with all that they call. So are
# zinit's book-keeping, which touches no file, and nvm's look-ups, whose files are known. In the line editor a trap has
# a scope of its own, so there what they call is traced. That is right for a widget that wraps one of the user's.
__envrig_judge_function='
  case $0 in
    /*) ;;
    compinit|compaudit|compdump|compdef|add-zsh-hook|add-zle-hook-widget|is-at-least|colors|regexp-replace|bind2maps|\
    zrecompile|promptinit|vcs_info|omz_termsupport_*|_omz_async_*|_p9k_*|_zsh_highlight|_zsh_highlight_bind_widgets|\
    _zsh_autosuggest_*|zvm_bindkey|zvm_define_widget|-fast-highlight-*)
      __envrig_form=quiet ;;
    .zinit-ice|.zinit-validate-ice|.zinit-pack-ice|.zinit-add-report|.zinit-any-to-user-plugin|.zinit-register-plugin|\
    .zinit-set-m-func|.zinit-submit-turbo|.zinit-tmp-subst-off|@zinit-register-hook)
      __envrig_form=quiet ;;
    ?anon?)
      case ${funcsourcetrace[@]:0:1} in */powerlevel10k.zsh-theme:*|*/.p10k.zsh:*|*/p10k-instant-prompt-*) __envrig_form=quiet ;; esac ;;
    nvm_ls*|nvm_version*|nvm_resolve_*|nvm_alias*|nvm_*_path|nvm_get_*|nvm_grep|nvm_num_*|nvm_validate_*|nvm_is_*)
      if [[ ${funcsourcetrace[@]:0:1} == */nvm.sh:* ]]; then
        if (( ZSH_SUBSHELL )); then __envrig_form=untrapped; else __envrig_form=quiet; fi
      fi ;;
  esac'

# A block's text is its lines that are not indented. For a long `case` or `for`, its head is found sooner.
__envrig_outline='
  case $ZSH_DEBUG_CMD in
    *"${__envrig_newline}esac "*|*"${__envrig_newline}done "*) __envrig_text= ;;
    case[[:blank:]]*) __envrig_text="${ZSH_DEBUG_CMD%%" in$__envrig_newline"*} in${__envrig_newline}esac" ;;
    for[[:blank:]]*) __envrig_text="${ZSH_DEBUG_CMD%%"${__envrig_newline}do$__envrig_newline"*}${__envrig_newline}do${__envrig_newline}done" ;;
    *) __envrig_text= ;;
  esac
  [[ -n $__envrig_text ]] || __envrig_text=${(F)${(@f)ZSH_DEBUG_CMD}:#${__envrig_tab}*}'

# The planner is spared what cannot hold a redirection, a look at xtrace, or a glob that needs a variable.
__envrig_needs_a_plan='
  case $__envrig_text in
    *\<*|*\>*|*"|&"*|*\$-*|*\{-*|*xtrace*|*DEBUG*|set[[:blank:]]*|*" set "*) __envrig_asks=unknown ;;
    *\$*|*\~*)
      case $__envrig_text in
        *[*?^]*|*[!\$\{=\ ]\(*|*/*\[*|*\$\~*|*\{\~*|*\(*[!\ \|]\|*) __envrig_asks=unknown ;;
        *" && "*|*" || "*)
          case $__envrig_text in *"$__envrig_newline"*|*source*|*eval*|.*|*" . "*) __envrig_asks=unknown ;; esac ;;
      esac ;;
  esac'

# For a command's first run. Its asks are `unknown` if the planner must look.
__envrig_choose_form='
  __envrig_form=a
  case $__envrig_text in
    # Older versions of oh-my-zsh have no switch for their update check.
    source*tools/check_for_upgrade.sh*|env*tools/check_for_upgrade.sh*) __envrig_form=s ;;
    # One test, which runs nothing and looks at no file.
    "[[ "*" ]]"|"(( "*" ))"|case*"${__envrig_newline}esac")
      case $__envrig_text in
        *" -"[a-hkprsuwxGLNOS]" "*|*" -"[noe][tf]" "*|*\$\(*|*\`*|*\(\#q*|*"]] "*|*")) "[\&\|]*|*esac?*) ;;
        *) __envrig_form=l ;;
      esac ;;
    *[\$\`\&\|\<\>\~\(\[*?\{^]*|*" ="*|*"$__envrig_newline"*) ;;
    *) __envrig_form=l ;;
  esac
  [[ -z $__envrig_is_editing || $__envrig_form != l ]] || __envrig_form=a
  if [[ $__envrig_form == a ]]; then '$__envrig_needs_a_plan'; fi'
