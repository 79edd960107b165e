# What the trap in trace.zsh calls for the few commands that need a closer look.

# Sets __envrig_asks to the code that asks for the command's words, and its form to `t` if it must not be traced.
__envrig_make_plan() {
  builtin emulate -L zsh -o extendedglob +o multibyte
  builtin local text=$__envrig_text form=$__envrig_form word opener='$(<'
  builtin local -a words asked
  words=(${(z)text})
  # After `local` and its kin, a list is one word.
  for word in ${(M)words:#[[:IDENT:]]##(+|)=\(*\)}; do words+=(${(z)word}); done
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
    asked=(${${(M)${(M)words:#*[\$~]*}:#*([*?\(\[]|\$(\{|)\~)*}:#(\"[^\"]#\"|\'*|\$\'*|[[:IDENT:]]##(\[*\]|)(+|)=*|\$[*?]|\$(+|\#|)[[:IDENT:]]##\[[^/]#\]|\$\{(^(\~*|*\}/*|*[-+]*[*?\(\[~]*))\})})
    if [[ $text == *[\<\>]* ]]; then
      asked+=(${${(M)${(0)${${(pj:\0:)words}//[\<\>](|[\|!])$'\0'/$'\2'}}:#*$'\2'*[\$~]*}##*$'\2'})
    fi
  fi
  if [[ $text == *$opener* ]]; then
    for word in ${${(ps:$opener:)${:-.$text}}[2,-1]}; do asked+=(${${(Az)word}[1]}); done
  fi
  __envrig_form=$form __envrig_asks=
  if (( $#asked )); then
    # Expanding these would run a command, or change a variable.
    asked=(${(u)asked:#(*(\$[\(\[]|\`|\~\[|\(\#[^q\)]#[bm]|\$\{*[=?]|\$\{\([^\)]#e|\[*(++|--|=|\()*\])*|([\<\>=]|)\(*|*\()})
    for word in $asked; do __envrig_asks+=" \$'\\001'${(qq)word} $word"; done
  fi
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
      # A glob without a variable is not asked for, and may match otherwise in another folder.
      [[ $__envrig_word != [^\"\'\$\(]#[*?\[]* && $__envrig_word != [^\"\'\$\(]##\(* ]] || builtin return
      [[ $__envrig_command != (typeset|declare|local) || $__envrig_word != -*x* ]] || builtin return
    elif [[ $__envrig_word != (builtin|if|elif|then|else|while|until|do|always|!|\{|\(|\(\)) ]]; then
      __envrig_command=${(Q)__envrig_word}
      (( $+functions[$__envrig_command] )) || [[ $__envrig_command == (\(\(*|:|\[|\}|\)|test|true|false|return|break|continue|shift|local|private|typeset|declare|integer|float|unset|set|let|print|echo|printf|read|getopts|zparseopts|zformat|zstyle|zle|bindkey|alias|autoload|emulate|setopt|unsetopt|for|done|fi|case|esac|repeat) ]] || builtin return
    fi
  done
}

# At a command's third run, decides whether it is quiet from now on.
__envrig_settle() {
  builtin emulate -L zsh
  if __envrig_is_idle; then
    __envrig_runs[$__envrig_text]=idle __envrig_form=
  else
    __envrig_runs[$__envrig_text]=3$__envrig_form$__envrig_asks
  fi
}

# zsh traces to descriptor 2, so that must be the terminal, or /dev/null, which is turned into our pipe. So is the file
# in which powerlevel10k or znap only keeps warnings for later. With any other, the command is not traced.
__envrig_mind_descriptor() {
  builtin emulate -L zsh
  if [[ -c /dev/fd/2 || /dev/fd/2 -ef ${__p9k_instant_prompt_output-} || /dev/fd/2 -ef ${_znap_prompt_tmp-} ]]; then
    exec 2>&$__envrig_fd
  elif [[ ${+__envrig_plans[$__envrig_text]} == 1 ]]; then
    __envrig_form=t __envrig_asks=${__envrig_plans[$__envrig_text]}
  else
    __envrig_form=t
    __envrig_make_plan
    __envrig_plans[$__envrig_text]=$__envrig_asks
  fi
}
