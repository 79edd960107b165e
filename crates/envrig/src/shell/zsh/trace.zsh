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
# short cuts. Its usual steps are pieces of text, since a function call costs as much as twenty patterns. Few of its `if`s
# hold a builtin, which makes one dear even when it is passed by.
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

# Gives the command its form and its asks: those of its last run, if it has had one.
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
