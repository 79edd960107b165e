# Traces the start-up from a DEBUG trap. The probe fills in the @WORDS@.
#
# Before each command the trap reports its text, and has the shell expand the words that xtrace does not show:
# redirections and globs. It then turns xtrace on for that command alone, unless the command could notice, or the
# trace could end up in a value. A command that runs often, and can touch no file and no exported variable, is quiet
# from then on: it costs one look-up.
zmodload zsh/parameter
exec {__envrig_fd}>@TRACE@ {__envrig_null}>/dev/null
typeset -gA __envrig_quiet __envrig_runs __envrig_plans
typeset -g __envrig_none __envrig_pipes __envrig_at __envrig_text __envrig_mode __envrig_plan __envrig_pipe=@TRACE@
typeset -g __envrig_prefix=$'\036'@NONCE@$'\037%D{%s.%6.}\037%e\037%x\037%I\037%N\037%/\037'
typeset -g __envrig_field=$'\037' __envrig_end=$'\035' __envrig_tab=$'\t' __envrig_newline=$'\n'
# Expanded for a command that is not quiet. It turns xtrace off without being traced, unless `options` is shadowed,
# or `allexport` would export it.
typeset -g __envrig_wake='${${(M)${:-${-:#*a*}${(t)options}}:#*x*special*}:+${${options[xtrace]::=off}:+}}1'

# Sets __envrig_plan: `a` to trace the command or `t` not to, then the code that asks for its words.
__envrig_make_plan() {
  builtin emulate -L zsh -o extendedglob
  builtin local text=$__envrig_text mode=$__envrig_mode word bare opener='$(<'
  builtin local -a words asked
  words=(${(z)text})
  bare=" ${words:#*(\$\(|\`)*} "
  bare=${bare//(\> \/dev\/null 2\>\& 1|(2\>|\&\>|\>\&)(\||\>|) \/dev\/null| (1|)\>\& [0-9\$-])}
  # A test prints its trace after its own redirections.
  if [[ $bare == *(2\>|\&\>|\>\&|\|\&)* || $text == *(xtrace|DEBUG|\$(\{|)-|\]\] (2|\&|)\>|set [-+][a-z]#x)* ]]; then
    mode=t
  fi
  # After a block or a sourced file, xtrace may be off for the rest of the line.
  if [[ $mode == t || $text == (*$'\n'|(* |)(source|.|eval) )*(\&\&|\|\|)* ]]; then
    asked=(${(M)words:#*[\$~]*})
  else
    asked=(${${(M)${(0)${${(pj:\0:)words}//[\<\>](|[\|!])$'\0'/$'\2'}}:#*$'\2'*[\$~]*}##*$'\2'})
    if [[ $text != *'(#q'* ]]; then words=(${(z)${(S)text//\[\[ * \]\]}}); fi
    for word in ${${(M)words:#*[*?\(\[~]*}:#[[:IDENT:]]##(\[*\]|)(+|)=*}; do
      bare=${(S)word//(\$\{[^~]*\}|\"*\"|\'*\'|\$(+|)[[:IDENT:]]##\[*\]|\$[*?])}
      if [[ $bare == (*[*?]*|?*[\(\[]*|*\$(\{|)\~*) ]]; then asked+=($word); fi
    done
  fi
  for word in ${${(ps:$opener:)${:-.$text}}[2,-1]}; do
    if [[ $text == *$opener* ]]; then asked+=(${${(Az)word}[1]}); fi
  done
  # Expanding these would run a command, or change a variable.
  asked=(${asked:#(*(\$[\(\[]|\`|\~\[|\(\#[^q]|\$\{*[=?]|\$\{\([^\)]#e|\[*(++|--|=|\()*\])*|([\<\>=]|)\(*|*\()})
  __envrig_plan=$mode
  if (( $#asked )); then __envrig_plan+='\noglob \builtin \print -rNu $__envrig_fd -- "$__envrig_at?$__envrig_field"'; fi
  for word in ${(u)asked}; do __envrig_plan+=" \$'\\001'${(qq)word} $word"; done
  if (( $#asked )); then __envrig_plan+=' $__envrig_end'; fi
}

# Whether the command can touch no file and no exported variable. What it calls is judged by itself.
__envrig_is_idle() {
  builtin emulate -L zsh -o extendedglob
  builtin local __envrig_word __envrig_name __envrig_command
  [[ $#__envrig_plan == 1 && $__envrig_text != *(\$\(\<|:[AP]|xtrace|DEBUG)* ]] || builtin return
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

# The trap runs with the user's options, so its patterns have no groups.
# A command that only defines an alias, a key or a style is passed over.
# The outer loops have one round or none. Unlike other commands, they are not traced, and they leave $pipestatus
# alone as long as they assign no list.
# zsh traces to descriptor 2, so xtrace needs that to be the terminal, or /dev/null, which is turned into our pipe.
# So is the file in which powerlevel10k only keeps warnings for later.
# Functions that only set up completion or draw the prompt are quiet, with all that they call. So are
# nvm's look-ups, whose files are known.
trap '
  for __envrig_none in ${__envrig_quiet[$-$ZSH_DEBUG_CMD]-${(e)__envrig_wake}}; do
    __envrig_pipes=${(j: :)pipestatus[@]}
    ((0))
  done || ! {
    if [[ -o xtrace ]]; then builtin unsetopt xtrace; fi
    case $ZSH_DEBUG_CMD in
      *\$\(*|*\`*|*" && "*|*" |"*|"zstyle -"*) __envrig_mode=a ;;
      "alias "*|"bindkey "*|"compdef "*|"zle "*|"zstyle "*) __envrig_mode= ;;
      *) __envrig_mode=a ;;
    esac
    if [[ -n $__envrig_mode ]]; then
      __envrig_at=${(%)__envrig_prefix}$ZSH_SUBSHELL$__envrig_field
      __envrig_text=$ZSH_DEBUG_CMD __envrig_plan=
      if [[ $__envrig_text == *"$__envrig_newline"* ]]; then
        __envrig_text=${(F)${(@f)__envrig_text}:#${__envrig_tab}*}
      fi
      case ${(%):-%N:%x}:$__envrig_text in
        compinit:*|compaudit:*|compdump:*|compdef:*|add-zsh-hook:*|is-at-least:*|colors:*|regexp-replace:*|bind2maps:*|\
        vcs_info:*|omz_urlencode:*|_p9k_*|"(anon):"*/powerlevel10k.zsh-theme:*|"(anon):"*/.p10k.zsh:*|"(anon):"*/p10k-instant-prompt-*)
          builtin typeset __envrig_wake= ;;
        nvm_ls*/nvm.sh:*|nvm_version*/nvm.sh:*|nvm_resolve_*/nvm.sh:*|nvm_alias*/nvm.sh:*|nvm_*_path:*/nvm.sh:*|\
        nvm_get_*/nvm.sh:*|nvm_grep:*/nvm.sh:*|nvm_num_*/nvm.sh:*|nvm_validate_*/nvm.sh:*|nvm_is_*/nvm.sh:*)
          if (( ZSH_SUBSHELL )); then builtin setopt localtraps; builtin trap - DEBUG; else builtin typeset __envrig_wake=; fi ;;
        *:source*/tools/check_for_upgrade.sh*|*:env*/tools/check_for_upgrade.sh*)
          builtin setopt errexit ;;
        *" () {$__envrig_newline}"|*":{$__envrig_newline}"|*":if "*"${__envrig_newline}fi")
          __envrig_quiet[$-$ZSH_DEBUG_CMD]= ;;
        *)
          if [[ ! -t 2 && ! /dev/fd/2 -ef $__envrig_pipe ]]; then
            if [[ -c /dev/fd/2 || /dev/fd/2 -ef ${__p9k_instant_prompt_output-} ]]; then exec 2>&$__envrig_fd; else __envrig_mode=t; fi
          fi
          __envrig_plan=${__envrig_plans[$__envrig_mode$__envrig_text]-}
          if [[ -z $__envrig_plan ]]; then
            case $__envrig_mode$__envrig_text in
              t*|*[\<\>*?]*|*[!\$\{=\ ]\(*|*/*\[*|*\$[-~]*|*\$\{[-~]*|*xtrace*|*DEBUG*|*"set "[-+]*|*"$__envrig_newline"*|*source\ *[\&\|]*|*[.l]\ *[\&\|]*)
                __envrig_make_plan ;;
              *) __envrig_plan=a ;;
            esac
            __envrig_plans[$__envrig_mode$__envrig_text]=$__envrig_plan
          fi
          case ${__envrig_runs[$ZSH_DEBUG_CMD]-} in
            ..) if __envrig_is_idle; then __envrig_runs[$ZSH_DEBUG_CMD]=idle; else __envrig_runs[$ZSH_DEBUG_CMD]=busy; fi ;;
            idle) __envrig_quiet[$-$ZSH_DEBUG_CMD]= __envrig_plan= ;;
            busy) ;;
            *) __envrig_runs[$ZSH_DEBUG_CMD]+=. ;;
          esac
          [[ -z $__envrig_plan ]] || builtin print -rnu $__envrig_fd -- "$__envrig_at${__envrig_plan:0:1}$__envrig_field${(pj:\1:)funcfiletrace[@]}$__envrig_field${(pj:\1:)funcstack[@]}$__envrig_field$__envrig_text$__envrig_end"
          if [[ $__envrig_plan == ??* ]]; then builtin eval "${__envrig_plan:1}" 2>&$__envrig_null; fi ;;
      esac
      if [[ $__envrig_plan == a* ]]; then
        if [[ -o promptpercent ]]; then PS4=$__envrig_prefix$ZSH_SUBSHELL$__envrig_field; else PS4=$__envrig_at; fi
        PS4+=x$__envrig_field
        builtin setopt xtrace
      fi
    fi
  } || for __envrig_none in ${${(A)pipestatus::=${(s: :)__envrig_pipes}}:+}; do; done
' DEBUG
