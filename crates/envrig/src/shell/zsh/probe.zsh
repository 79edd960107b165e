# Sourced after the start-up files, so their aliases are off while it is read. The probe fills in the @WORDS@.
__envrig_is_on=0
[[ -o aliases ]] && __envrig_aliases=aliases || __envrig_aliases=no_aliases
\builtin \unsetopt \aliases \errexit \errreturn

# Runs a hook. The probe's own commands are not traced.
__envrig_traced() {
  # In any other terminal than the last, powerlevel10k deletes the user's instant prompt, which is beside this file.
  if (( ${+__p9k_dump_file} )); then
    builtin typeset -g +r __p9k_dump_file
    __p9k_dump_file=$__ENVRIG_PROBE/theme
  fi
  builtin local __envrig_is_on=1
  "$@"
}

# Runs the hooks that come just before a command, then reports and ends.
__envrig_report() {
  builtin local __envrig_is_on=0
  {
    for __envrig_hook in preexec ${preexec_functions[@]+"${preexec_functions[@]}"}; do
      if builtin typeset -f -- "$__envrig_hook" >/dev/null; then __envrig_traced "$__envrig_hook" '' '' ''; fi
    done
  } always {
    __envrig_is_on=1
    builtin : @END@
    builtin trap - DEBUG
    builtin unsetopt xtrace
    builtin print ready >|@NAMES@
    @PRINTER@ @PRINTER_ARGUMENT@ @END@ >|@VALUES@
    builtin zstyle -d '(:omz:update|:__envrig_:a:b:c)'
    [[ -o hup ]] && __envrig_jobs=("${jobstates[@]}") || __envrig_jobs=()
    # This also leaves zsh's default options, with `rcs` off.
    builtin source @STATE@ >|@NAMES@
    builtin print -rl -- 'alias '${(k)^aliases} 'function '${(k)^functions} "jobs ${__envrig_jobs//[^0-9]/ }" >|@NAMES@
    builtin kill -s STOP $$
    builtin kill -s KILL $$
  }
}

# Whether work is put off to the line editor or to `sched`, and is due within two seconds of the prompt.
# The listeners of prompt themes never end, and neither does zinit's timer once it has no tasks. zsh-autocomplete's
# only wait to list completions.
__envrig_is_pending() {
  builtin emulate -L zsh
  builtin local now=${(%):-%D{%s%.}} event
  builtin local -a waiting
  (( now < ${__envrig_deadline:=$(( now + 2000 ))} )) || builtin return
  if builtin zmodload -e zsh/zle; then waiting=(${(f)"$(builtin zle -F)"}); fi
  [[ -n ${_zasync_fd_cb:#.autocomplete*} ]] || waiting=(${waiting:#*.zasync.*})
  if builtin zmodload -e zsh/sched; then
    for event in $zsh_scheduled_events; do
      [[ $event == *@zinit-scheduler* ]] && (( $#ZINIT_TASKS <= 1 && ! $#ZINIT_RUN )) && builtin continue
      (( ${event%%:*} * 1000 > __envrig_deadline )) || waiting+=(sched)
    done
  fi
  [[ -n ${waiting:#*(__envrig_|gitstatus|_p9k_worker|_async_zle_watcher|.autocomplete)*} ]]
}

# The line editor calls this whenever it is idle. The word tells the probe that this silence is no question.
__envrig_idle() {
  builtin local __envrig_is_on=0
  __envrig_is_pending || __envrig_report
  builtin print idle >>@NAMES@
  builtin zmodload zsh/zselect && builtin zselect -t 1
}

{
  builtin setopt $__envrig_aliases
  builtin disable fc
  {
    if [[ @HAS_AFTER@ == yes ]]; then
      __envrig_is_on=1
      builtin source @AFTER@
      __envrig_is_on=0
    fi
    for __envrig_hook in precmd ${precmd_functions[@]+"${precmd_functions[@]}"}; do
      if builtin typeset -f -- "$__envrig_hook" >/dev/null; then __envrig_traced "$__envrig_hook"; fi
    done
  } always {
    TRY_BLOCK_ERROR=0
    builtin typeset -g +x TRY_BLOCK_ERROR
  }
  if [[ -o zle ]] && { __envrig_is_pending || { builtin zmodload -e zsh/zle && builtin zle -l zle-line-init } }; then
    builtin print idle >>@NAMES@
    exec {__envrig_ready}</dev/null
    builtin zle -F $__envrig_ready __envrig_idle
    builtin unset zle_bracketed_paste
    # It ends early only if the probe's end-of-file, meant for a question, reaches the editor.
    __envrig_is_on=1
    repeat 8 builtin vared -c -e __envrig_line
  fi
} always {
  __envrig_report
}
