# Traces the start-up from a DEBUG trap. The probe fills in the @WORDS@.
#
# Before each command the trap announces its text, in one of these forms:
#   l  The text is its words, or its words are of no interest.
#   a  xtrace is on for this command alone, and shows its words.
#   t  The text is all: the command could notice xtrace, or the trace could end up in a value.
#   s  It is skipped, and not announced.
# It also asks the shell to expand the words that xtrace does not show: redirections and globs. A command that has run
# three times, and can touch no file and no exported variable, is quiet from then on.
#
# Each expansion and pattern here costs about as much as a command of the user's, so the trap is written for zsh's
# short cuts. Its usual steps are pieces of text, since a function call costs as much as twenty patterns. No `if` or
# `case` holds a builtin, which would make it dear even when it is passed by. Patterns without quotes are compiled only
# once, hence `[[:blank:]]`. They run with the user's options, so they have no groups.
zmodload zsh/parameter
exec {__envrig_fd}>@TRACE@ {__envrig_null}>/dev/null
typeset -g __envrig_is_on=1 __envrig_pipe=@TRACE@
typeset -g __envrig_field=$'\037' __envrig_end=$'\035' __envrig_tab=$'\t' __envrig_newline=$'\n' __envrig_quote=\'
typeset -g __envrig_prefix=$'\036'@NONCE@$'\037%D{%s.%6.}\037%e\037%I\037%/\037'
# While the line editor runs, a trap knows only its own lines. probe.zsh then sets these, and xtrace tells the line.
typeset -g __envrig_announcement=$__envrig_prefix __envrig_is_editing=
typeset -g __envrig_place=$'\037%x\037x\037%N\037' __envrig_no_place=$'\037x\037\037'
typeset -g __envrig_answer='\noglob \builtin \print -rNu $__envrig_fd -- "$__envrig_at$__envrig_field?$__envrig_field"'
# Of the current command.
typeset -g __envrig_text __envrig_form __envrig_asks __envrig_history __envrig_at __envrig_pipes __envrig_status __envrig_none
# By a command's text: 0 if it is quiet; `idle`, or its count of runs up to 3, its form and its asks; its asks as a `t`.
typeset -gA __envrig_quiet __envrig_runs __envrig_plans

# It would be traced itself as a command. That is left for when `options` is shadowed, or `allexport` would export it.
__envrig_stop_xtrace='
  for __envrig_none in ${${(M)-:#*x*}:+${${(M)${:-${-:#*a*}${(t)options}}:#*x*special*}:+${${options[xtrace]::=off}:+}}}; do; done'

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

# The lines of a block that are not indented.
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

__envrig_recall_or_choose='
  if [[ $__envrig_form == block ]]; then '$__envrig_outline'; else __envrig_text=$ZSH_DEBUG_CMD; fi
  __envrig_history=${__envrig_runs[$__envrig_text]-} __envrig_asks=
  case $__envrig_history in
    idle) __envrig_form= ;;
    ?a) __envrig_form=a ;;
    ?*) __envrig_form=${__envrig_history:1:1} __envrig_asks=${__envrig_history:2} ;;
    *) '$__envrig_choose_form' ;;
  esac
  [[ $__envrig_asks != unknown ]] || __envrig_make_plan
  case $__envrig_history in
    1*) __envrig_runs[$__envrig_text]=2$__envrig_form$__envrig_asks ;;
    ?*) ;;
    *) __envrig_runs[$__envrig_text]=1$__envrig_form$__envrig_asks ;;
  esac
  [[ $__envrig_history != 2* ]] || __envrig_settle
  [[ $__envrig_form != a || -t 2 || /dev/fd/2 -ef $__envrig_pipe ]] || __envrig_mind_descriptor'

__envrig_announce='
  if [[ -z $__envrig_form ]]; then
    __envrig_quiet[$-$ZSH_DEBUG_CMD]=0
  else
    __envrig_at=${(%)__envrig_announcement}$ZSH_SUBSHELL$__envrig_field
    # Without `%`, a prompt can only repeat the announcement. That names a folder, which must stay text.
    if [[ $__envrig_form != a ]]; then
    elif [[ -o promptpercent ]]; then PS4=$__envrig_prefix$ZSH_SUBSHELL$__envrig_place
    elif [[ -o promptsubst ]]; then PS4=\$__envrig_at$__envrig_no_place
    else PS4=$__envrig_at$__envrig_no_place
    fi
  fi
  [[ $__envrig_form != [alt] ]] ||
    builtin print -rnu $__envrig_fd -- "$__envrig_at${funcsourcetrace[@]:0:1}$__envrig_field$__envrig_form$__envrig_field${(pj:\1:)funcfiletrace[@]}$__envrig_field${(pj:\1:)funcstack[@]}$__envrig_field$__envrig_text$__envrig_end"
  [[ -z $__envrig_asks ]] || builtin eval "$__envrig_answer$__envrig_asks \$__envrig_end" 2>&$__envrig_null
  # This makes zsh skip the command.
  [[ $__envrig_form != s ]] || builtin setopt errexit
  [[ $__envrig_form != a ]] || builtin setopt xtrace'

__envrig_record='
  [[ ! -o xtrace ]] || { builtin unsetopt xtrace; __envrig_form=block; }
  if [[ $__envrig_form != taken_over ]]; then '$__envrig_judge_function'; fi
  if [[ $__envrig_form == quiet ]]; then
    builtin typeset __envrig_is_on=0
  elif [[ $__envrig_form == taken_over ]]; then
    "$0" "$@"
    __envrig_status=$?
    builtin setopt errexit
    builtin return $__envrig_status
  elif [[ $__envrig_form == untrapped ]]; then
    # A trap that is put back from here would never fire, and still cost time.
    builtin unsetopt localtraps
    builtin trap - DEBUG
  else
    '$__envrig_recall_or_choose$__envrig_announce'
  fi'

# The loops have one round or none: `repeat`, and `for` without words, are the only commands that xtrace does not show.
# They leave $pipestatus alone, as long as they run no builtin and assign no list. After a record it is put back.
trap '
  repeat __envrig_is_on; do repeat ${__envrig_quiet[$-$ZSH_DEBUG_CMD]-1}; do
    '$__envrig_stop_xtrace'
    __envrig_form=a
    if [[ ! -o xtrace ]]; then '$__envrig_pass_over$__envrig_take_over'; fi
    [[ -z $__envrig_form ]] || { __envrig_pipes=${pipestatus[*]}; ((0)) }
  done; done || ! { '$__envrig_record'
  } || for __envrig_none in ${${(A)pipestatus::=${(s: :)__envrig_pipes}}:+}; do; done
' DEBUG
