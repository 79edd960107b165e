# Traces the start-up from a DEBUG trap. The probe fills in the @WORDS@.
#
# Before each command the trap announces its text, in one of these forms:
#   l  It is literal, so the text is its words.
#   a  xtrace is on for this command alone, and shows its words.
#   t  The text is all: the command could notice xtrace, or the trace could end up in a value.
# It also asks the shell to expand the words that xtrace does not show: redirections and globs. A command that has run
# three times, and can touch no file and no exported variable, is quiet from then on.
#
# Each expansion and pattern here costs about as much as a command of the user's, and more for a long text. So the
# trap's steps are pieces of text, not functions. They run with the user's options, so their patterns have no groups.
zmodload zsh/parameter
exec {__envrig_fd}>@TRACE@ {__envrig_null}>/dev/null
typeset -g __envrig_is_on=1 __envrig_pipe=@TRACE@
typeset -g __envrig_field=$'\037' __envrig_end=$'\035' __envrig_tab=$'\t' __envrig_newline=$'\n' __envrig_quote=\'
typeset -g __envrig_prefix=$'\036'@NONCE@$'\037%D{%s.%6.}\037%e\037%I\037%/\037'
typeset -g __envrig_place=$'\037%x\037x\037%N\037' __envrig_no_place=$'\037x\037\037'
typeset -g __envrig_answer='\noglob \builtin \print -rNu $__envrig_fd -- "$__envrig_at$__envrig_field?$__envrig_field"'
# Of the current command.
typeset -g __envrig_text __envrig_form __envrig_asks __envrig_history __envrig_treatment __envrig_at __envrig_pipes __envrig_none
# By a command's text: 0 if it is quiet; a dot for each run, then `idle` or `busy`; and what was planned for it.
typeset -gA __envrig_quiet __envrig_runs __envrig_plans
# By a function's name: how it is treated.
typeset -gA __envrig_treatments

# It would be traced itself as a command. That is left for when `options` is shadowed, or `allexport` would export it.
__envrig_stop_xtrace='
  for __envrig_none in ${${(M)-:#*x*}:+${${(M)${:-${-:#*a*}${(t)options}}:#*x*special*}:+${${options[xtrace]::=off}:+}}}; do; done'

# Empties the form of a command that needs no record. What is inside a block has its own turn.
__envrig_pass_over='
  case $ZSH_DEBUG_CMD in
    *"$__envrig_newline"*)
      __envrig_text=${ZSH_DEBUG_CMD[0,80]} __envrig_form=block
      # `:t` is the cheapest way to the end of a long text.
      case ${ZSH_DEBUG_CMD:t} in
        *"${__envrig_newline}fi") [[ $__envrig_text != "if "* ]] || __envrig_quiet[$-$ZSH_DEBUG_CMD]=0 __envrig_form= ;;
        *"$__envrig_newline}") [[ ${__envrig_text#* } != "() {$__envrig_newline"* ]] || __envrig_form= ;;
      esac ;;
    "bindkey "*|"zle "*|"compdef "*|"autoload "*)
      [[ $ZSH_DEBUG_CMD == *" && "* || $ZSH_DEBUG_CMD == *" |"* ]] || __envrig_form= ;;
    # What these are made of is kept, so it counts.
    "alias "*|"zstyle "*|return|"return "*)
      case ${(S)ZSH_DEBUG_CMD//$__envrig_quote*$__envrig_quote} in *\$*|*" && "*|*" |"*) ;; *) __envrig_form= ;; esac ;;
  esac'

# zsh traces to descriptor 2, so that must be the terminal, or /dev/null, which is turned into our pipe. So is the file
# in which powerlevel10k only keeps warnings for later.
__envrig_check_descriptor='
  if [[ ! -t 2 && ! /dev/fd/2 -ef $__envrig_pipe ]]; then
    if [[ -c /dev/fd/2 || /dev/fd/2 -ef ${__p9k_instant_prompt_output-} ]]; then exec 2>&$__envrig_fd; else __envrig_form=t; fi
  fi'

# Has a plan made, unless the text cannot hold a redirection, a glob or a look at xtrace.
__envrig_follow_plan='
  __envrig_asks=unknown
  case $__envrig_form$__envrig_text in
    t*|*\$-*|*\{-*|*xtrace*|*\(\#q*|*\<*|*\>*) ;;
    "a[[ "*" ]]"|"a(( "*" ))") [[ $__envrig_text == *[\]\)]" "[\&\|]* ]] || __envrig_asks= ;;
    *[*?\~\&\|^$__envrig_newline]*|*[!\$\{=\ ]\(*|*/*\[*|*DEBUG*|"aset "*) ;;
    *) __envrig_asks= ;;
  esac
  if [[ -n $__envrig_asks ]]; then
    __envrig_asks=${__envrig_plans[$__envrig_form$__envrig_text]-}
    if [[ -z $__envrig_asks ]]; then __envrig_make_plan; fi
    __envrig_form=${__envrig_asks:0:1} __envrig_asks=${__envrig_asks:1}
  fi'

__envrig_choose_form='
  __envrig_text=$ZSH_DEBUG_CMD __envrig_asks=
  if [[ $__envrig_form == block ]]; then __envrig_text=${(F)${(@f)__envrig_text}:#${__envrig_tab}*} __envrig_form=a; fi
  __envrig_history=${__envrig_runs[$__envrig_text]-}
  if [[ $__envrig_history == idle ]]; then
    __envrig_form=
  else
    case $__envrig_text in
      *[\$\`\&\|\<\>\~\(\[*?\{^]*|*" ="*|*"$__envrig_newline"*) '$__envrig_check_descriptor$__envrig_follow_plan' ;;
      *) __envrig_form=l ;;
    esac
    case $__envrig_history in
      ..) if __envrig_is_idle; then __envrig_runs[$__envrig_text]=idle __envrig_form=; else __envrig_runs[$__envrig_text]=busy; fi ;;
      busy) ;;
      *) __envrig_runs[$__envrig_text]=$__envrig_history. ;;
    esac
  fi'

__envrig_announce='
  __envrig_at=${(%)__envrig_prefix}$ZSH_SUBSHELL$__envrig_field
  builtin print -rnu $__envrig_fd -- "$__envrig_at${funcsourcetrace[@]:0:1}$__envrig_field$__envrig_form$__envrig_field${(pj:\1:)funcfiletrace[@]}$__envrig_field${(pj:\1:)funcstack[@]}$__envrig_field$__envrig_text$__envrig_end"
  if [[ -n $__envrig_asks ]]; then builtin eval "$__envrig_answer$__envrig_asks \$__envrig_end" 2>&$__envrig_null; fi
  if [[ $__envrig_form == a ]]; then
    # Without `%`, a prompt can only repeat the announcement. That names a folder, which must stay text.
    if [[ -o promptpercent ]]; then PS4=$__envrig_prefix$ZSH_SUBSHELL$__envrig_place
    elif [[ -o promptsubst ]]; then PS4=\$__envrig_at$__envrig_no_place
    else PS4=$__envrig_at$__envrig_no_place
    fi
    builtin setopt xtrace
  fi'

__envrig_record='
  if [[ -o xtrace ]]; then builtin unsetopt xtrace; __envrig_form=block; fi
  __envrig_treatment=${__envrig_treatments[$0]-}
  if [[ -z $__envrig_treatment ]]; then __envrig_judge_function "$0" "${funcsourcetrace[@]:0:1}"; fi
  if [[ $__envrig_treatment == traced ]]; then
    '$__envrig_choose_form'
    if [[ -z $__envrig_form ]]; then
      __envrig_quiet[$-$ZSH_DEBUG_CMD]=0
    elif [[ $__envrig_text == *tools/check_for_upgrade.sh* && ( $__envrig_text == source* || $__envrig_text == env* ) ]]; then
      # This makes zsh skip the command. Older versions of oh-my-zsh have no switch for their update check.
      builtin setopt errexit
    else
      '$__envrig_announce'
    fi
  elif [[ $__envrig_treatment == nvm ]] && (( ZSH_SUBSHELL )); then
    builtin setopt localtraps
    builtin trap - DEBUG
  else
    builtin typeset __envrig_is_on=0
  fi'

# The loops have one round or none: `repeat`, and `for` without words, are the only commands that xtrace does not show.
# They leave $pipestatus alone, as long as they run no builtin and assign no list. After a record it is put back.
trap '
  repeat __envrig_is_on; do repeat ${__envrig_quiet[$-$ZSH_DEBUG_CMD]-1}; do
    '$__envrig_stop_xtrace'
    __envrig_form=a
    if [[ ! -o xtrace ]]; then '$__envrig_pass_over'; fi
    [[ -z $__envrig_form ]] || { __envrig_pipes=${pipestatus[*]}; ((0)) }
  done; done || ! { '$__envrig_record'
  } || for __envrig_none in ${${(A)pipestatus::=${(s: :)__envrig_pipes}}:+}; do; done
' DEBUG
