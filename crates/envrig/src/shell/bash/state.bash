# Prints the shell's state, and changes none of it. It is sourced after the start-up files, hence `\builtin`.
# shellcheck shell=bash disable=SC1001
\builtin printf '\0\035envrig\035%s\0%s\0' version "$BASH_VERSION" set "$SHELLOPTS" shopt ''
\builtin shopt -p
\builtin printf '\0\035envrig\035%s\0\0' aliases
\builtin alias -p
\builtin printf '\0\035envrig\035%s\0\0' variables
# bash 3 gives attributes only for the names that it is asked about.
((BASH_VERSINFO[0] < 4)) || \builtin declare -p
((BASH_VERSINFO[0] > 3)) || \builtin eval "\\builtin declare -p $(\builtin compgen -v -S " \\") _"
\builtin printf '\0\035envrig\035%s\0' functions
\builtin declare -F
\builtin printf '\0'
\builtin declare -f
\builtin printf '\0\035envrig\035%s\0\0' end
