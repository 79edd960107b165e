# Runs one round of prompt hooks. It is sourced after the start-up files, hence `\builtin`.
# shellcheck shell=bash disable=SC1001,SC2128
((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)) && __envrig_hooks=("${PROMPT_COMMAND[@]}") || __envrig_hooks=("$PROMPT_COMMAND")
for __envrig_hook in "${__envrig_hooks[@]}"; do \builtin eval "$__envrig_hook"; done
