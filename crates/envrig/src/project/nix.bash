# shellcheck shell=bash disable=SC1090
# Enters the development shell in the file $1. The other arguments then print its environment. What a shellHook prints
# is kept apart.
__envrig_arguments=("$@")
set --
source "${__envrig_arguments[0]}" >&2
"${__envrig_arguments[@]:1}"
