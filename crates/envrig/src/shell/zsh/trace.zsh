# Traces the start-up from a DEBUG trap. The probe fills in the @WORDS@.
#
# Before each command the trap announces its text, in one of these forms:
#   l  It is literal, so the text is its words.
#   a  xtrace is on for this command alone, and shows its words.
#   t  The text is all: the command could notice xtrace, or the trace could end up in a value.
# The trap also has the shell expand the words that xtrace does not show: redirections and globs.
#
# Each expansion and each pattern here costs about as much as a command of the user's, and more for a long text. So the
# trap decides with as few as it can, the cheapest first. It runs with the user's options, so its patterns have no groups.
zmodload zsh/parameter
exec {__envrig_fd}>@TRACE@ {__envrig_null}>/dev/null
typeset -g __envrig_is_on=1 __envrig_none __envrig_pipes __envrig_at __envrig_text __envrig_form __envrig_asks
typeset -g __envrig_pipe=@TRACE@ __envrig_field=$'\037' __envrig_end=$'\035' __envrig_tab=$'\t' __envrig_newline=$'\n'
typeset -g __envrig_quote=\'
typeset -g __envrig_prefix=$'\036'@NONCE@$'\037%D{%s.%6.}\037%e\037%I\037%/\037'
typeset -g __envrig_place=$'\037%x\037x\037%N\037' __envrig_no_place=$'\037x\037\037'
typeset -g __envrig_answer='\noglob \builtin \print -rNu $__envrig_fd -- "$__envrig_at$__envrig_field?$__envrig_field"'
# By a command's text: 0 if it is quiet, a dot for each time that it ran, and the plan that was made for it.
typeset -gA __envrig_quiet __envrig_runs __envrig_plans
# By a function's name: whether it is traced.
typeset -gA __envrig_functions

# Sets __envrig_asks to the command's form, then the code that asks for its words.
__envrig_make_plan() {
  builtin emulate -L zsh -o extendedglob +o multibyte
  builtin local text=$__envrig_text form=$__envrig_form word opener='$(<'
  builtin local -a words asked
  words=(${(z)text})
  if [[ $text == *(xtrace|DEBUG|\$(\{|)-|set [-+][a-z]#x)* ]]; then
    form=t
  elif [[ $text == *[\>\&]* ]]; then
    word=" ${words:#*(\$\(|\`)*} "
    word=${word//(\> \/dev\/null 2\>\& 1|(2\>|\&\>|\>\&)(\||\>|) \/dev\/null| (1|)\>\& [0-9\$-])}
    # A test prints its trace after its own redirections.
    if [[ $word == *(2\>|\&\>|\>\&|\|\&)* || $text == *\]\]\ (2|\&|)\>* ]]; then form=t; fi
  fi
  # A process that a traced command is redirected to or from cannot write its own trace.
  if [[ $text == *[\<\>]\ [\<\>=]\(* && $text != *$'\n'* ]]; then form=t; fi
  # After a block or a sourced file, xtrace may be off for the rest of the line.
  if [[ $form == t || $text == *(\&\&|\|\|)* && $text == (*$'\n'|(* |)(source|.|eval) )*(\&\&|\|\|)* ]]; then
    asked=(${(M)words:#*[\$~]*})
  else
    # Any word with a variable may be a glob, but for these.
    asked=(${${(M)${(M)words:#*[\$~]*}:#*([*?\(\[]|\$(\{|)\~)*}:#(\"[^\"]#\"|\'*|\$\'*|[[:IDENT:]]##(\[*\]|)(+|)=*|\$[*?]|\$(+|\#|)[[:IDENT:]]##\[*\]|\$\{^(\~*|*[-+]*[*?\(\[~]*)\})})
    if [[ $text == *[\<\>]* ]]; then
      asked+=(${${(M)${(0)${${(pj:\0:)words}//[\<\>](|[\|!])$'\0'/$'\2'}}:#*$'\2'*[\$~]*}##*$'\2'})
    fi
  fi
  if [[ $text == *$opener* ]]; then
    for word in ${${(ps:$opener:)${:-.$text}}[2,-1]}; do asked+=(${${(Az)word}[1]}); done
  fi
  __envrig_asks=$form
  if (( $#asked )); then
    # Expanding these would run a command, or change a variable.
    asked=(${(u)asked:#(*(\$[\(\[]|\`|\~\[|\(\#[^q]|\$\{*[=?]|\$\{\([^\)]#e|\[*(++|--|=|\()*\])*|([\<\>=]|)\(*|*\()})
    for word in $asked; do __envrig_asks+=" \$'\\001'${(qq)word} $word"; done
  fi
  __envrig_plans[$__envrig_form$text]=$__envrig_asks
}

# Whether the command can touch no file and no exported variable. What it calls is judged by itself.
__envrig_is_idle() {
  builtin emulate -L zsh -o extendedglob +o multibyte
  builtin local __envrig_word __envrig_name __envrig_command
  [[ -z $__envrig_asks && $__envrig_text != *(\$\(\<|:[AP]|mapfile|xtrace|DEBUG)* ]] || builtin return
  [[ $__envrig_text != (*\[|test|* test)(* |)' '#-([a-hkprsuwxGLNOS]|nt|ot|ef)\ * ]] || builtin return
  for __envrig_word in ${(z)${(S)__envrig_text//\[\[ * \]\]/:}}; do
    __envrig_name=${(M)__envrig_word##[[:IDENT:]]##}
    if [[ $__envrig_word == [[:IDENT:]]##(\[*\]|)(+|)=* || $__envrig_command == unset && -n $__envrig_name ]]; then
      [[ $__envrig_name != (f|man|)path && ${(tP)__envrig_name} != *export* ]] || builtin return
      if [[ $__envrig_word == *\( && -z $__envrig_command ]]; then __envrig_command=list; fi
    elif [[ $__envrig_word == (\&\&|\|\||\||\;|\&|\&\||\&!) ]]; then
      __envrig_command=
    elif [[ $__envrig_word == ([0-9]|)(\<|\<\>|\>|\>\>|\>\||\&\>) ]]; then
      [[ $__envrig_text != *[\<\>]([\|]|)\ ^(/dev/null*) ]] || builtin return
    elif [[ -n $__envrig_command ]]; then
      [[ $__envrig_command != (typeset|declare|local) || $__envrig_word != -*x* ]] || builtin return
    elif [[ $__envrig_word != (builtin|if|elif|then|else|while|until|do|always|!|\{|\(|\(\)) ]]; then
      __envrig_command=${(Q)__envrig_word}
      (( $+functions[$__envrig_command] )) || [[ $__envrig_command == (\(\(*|:|\[|\}|\)|test|true|false|return|break|continue|shift|local|typeset|declare|integer|float|unset|set|let|print|echo|printf|read|getopts|zparseopts|zformat|zstyle|zle|bindkey|alias|autoload|emulate|setopt|unsetopt|for|done|fi|case|esac|repeat) ]] || builtin return
    fi
  done
}

# Sets __envrig_text to how the function named $1 is treated.
__envrig_judge_function() {
  case $1 in
    compinit|compaudit|compdump|compdef|add-zsh-hook|add-zle-hook-widget|is-at-least|colors|regexp-replace|bind2maps|\
    zrecompile|promptinit|vcs_info|omz_termsupport_*|_omz_async_*|_p9k_*|_zsh_highlight|_zsh_highlight_bind_widgets|_zsh_autosuggest_*)
      __envrig_text=quiet ;;
    nvm_ls*|nvm_version*|nvm_resolve_*|nvm_alias*|nvm_*_path|nvm_get_*|nvm_grep|nvm_num_*|nvm_validate_*|nvm_is_*)
      if [[ ${funcsourcetrace[@]:1:1} == */nvm.sh:* ]]; then __envrig_text=nvm; else __envrig_text=traced; fi ;;
    *) __envrig_text=traced ;;
  esac
  __envrig_functions[$1]=$__envrig_text
}

# The trap has three parts. The first passes over what needs no record, the second writes one, and the third puts back
# the $pipestatus that the second changed. The first leaves it alone, as long as it runs no builtin and assigns no list.
# Its loops have one round or none: `repeat`, and `for` without words, are the only commands that xtrace does not show.
trap '
  repeat __envrig_is_on; do repeat ${__envrig_quiet[$-$ZSH_DEBUG_CMD]-1}; do
    # Turns xtrace off, unless `options` is shadowed, or `allexport` would export it.
    for __envrig_none in ${${(M)-:#*x*}:+${${(M)${:-${-:#*a*}${(t)options}}:#*x*special*}:+${${options[xtrace]::=off}:+}}}; do; done
    __envrig_form=a
    [[ -o xtrace ]] || case $ZSH_DEBUG_CMD in
      *"$__envrig_newline"*)
        # What is inside a block has its own turn. `:t` is the cheapest way to the end of a long text.
        __envrig_text=${ZSH_DEBUG_CMD[0,80]} __envrig_form=block
        case ${ZSH_DEBUG_CMD:t} in
          *"${__envrig_newline}fi") [[ $__envrig_text != "if "* ]] || __envrig_quiet[$-$ZSH_DEBUG_CMD]=0 __envrig_form= ;;
          *"$__envrig_newline}") [[ ${__envrig_text#* } != "() {$__envrig_newline"* ]] || __envrig_form= ;;
        esac ;;
      # These only set up typing and completion. An alias or a style is saved, so what it is made of counts.
      "bindkey "*|"zle "*|"compdef "*|"autoload "*)
        [[ $ZSH_DEBUG_CMD == *" && "* || $ZSH_DEBUG_CMD == *" |"* ]] || __envrig_form= ;;
      "alias "*|"zstyle "*|return*)
        case ${(S)ZSH_DEBUG_CMD//$__envrig_quote*$__envrig_quote} in *\$*|*" && "*|*" |"*) ;; *) __envrig_form= ;; esac ;;
    esac
    [[ -z $__envrig_form ]] || { __envrig_pipes=${pipestatus[*]}; ((0)) }
  done; done || ! {
    if [[ -o xtrace ]]; then builtin unsetopt xtrace; __envrig_form=block; fi

    # Functions that only set up completion, or draw the prompt or the line, are quiet with all that they call. So are
    # the look-ups of nvm, whose files are known.
    __envrig_text=${__envrig_functions[$0]-}
    if [[ -z $__envrig_text ]]; then
      case $0 in
        "(anon)")
          case ${funcsourcetrace[@]:0:1} in
            */powerlevel10k.zsh-theme:*|*/.p10k.zsh:*|*/p10k-instant-prompt-*) __envrig_text=quiet ;;
            *) __envrig_text=traced ;;
          esac ;;
        */*) __envrig_text=traced __envrig_functions[$0]=traced ;;
        *) __envrig_judge_function "$0" ;;
      esac
    fi

    if [[ $__envrig_text == traced ]]; then
      __envrig_text=$ZSH_DEBUG_CMD __envrig_asks=
      if [[ $__envrig_form == block ]]; then __envrig_text=${(F)${(@f)__envrig_text}:#${__envrig_tab}*} __envrig_form=a; fi
      __envrig_none=${__envrig_runs[$__envrig_text]-}
      if [[ $__envrig_none == idle ]]; then
        __envrig_form=
      else
        case $__envrig_text in
          *[\$\`\&\|\<\>\~\(\[*?\{^]*|*" ="*|*"$__envrig_newline"*)
            # zsh traces to descriptor 2, so that must be the terminal, or /dev/null, which is turned into our pipe.
            # So is the file in which powerlevel10k only keeps warnings for later.
            if [[ ! -t 2 && ! /dev/fd/2 -ef $__envrig_pipe ]]; then
              if [[ -c /dev/fd/2 || /dev/fd/2 -ef ${__p9k_instant_prompt_output-} ]]; then exec 2>&$__envrig_fd; else __envrig_form=t; fi
            fi
            __envrig_asks=plan
            case $__envrig_form$__envrig_text in
              t*|*\$-*|*\{-*|*xtrace*|*\(\#q*|*\<*|*\>*) ;;
              "a[[ "*" ]]"|"a(( "*" ))") [[ $__envrig_text == *[\]\)]" "[\&\|]* ]] || __envrig_asks= ;;
              *[*?\~\&\|$__envrig_newline]*|*[!\$\{=\ ]\(*|*/*\[*|*DEBUG*|"aset "*) ;;
              *) __envrig_asks= ;;
            esac
            if [[ -n $__envrig_asks ]]; then
              __envrig_asks=${__envrig_plans[$__envrig_form$__envrig_text]-}
              if [[ -z $__envrig_asks ]]; then __envrig_make_plan; fi
              __envrig_form=${__envrig_asks:0:1} __envrig_asks=${__envrig_asks:1}
            fi ;;
          *) __envrig_form=l ;;
        esac
        case $__envrig_none in
          ..) if __envrig_is_idle; then __envrig_runs[$__envrig_text]=idle __envrig_form=; else __envrig_runs[$__envrig_text]=busy; fi ;;
          busy) ;;
          *) __envrig_runs[$__envrig_text]=$__envrig_none. ;;
        esac
      fi

      if [[ -z $__envrig_form ]]; then
        __envrig_quiet[$-$ZSH_DEBUG_CMD]=0
      elif [[ $__envrig_text == *tools/check_for_upgrade.sh* && ( $__envrig_text == source* || $__envrig_text == env* ) ]]; then
        # This makes zsh skip the command. Older versions of oh-my-zsh have no switch for their update check.
        builtin setopt errexit
      else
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
        fi
      fi
    elif [[ $__envrig_text == nvm ]] && (( ZSH_SUBSHELL )); then
      builtin setopt localtraps
      builtin trap - DEBUG
    else
      builtin typeset __envrig_is_on=0
    fi
  } || for __envrig_none in ${${(A)pipestatus::=${(s: :)__envrig_pipes}}:+}; do; done
' DEBUG
