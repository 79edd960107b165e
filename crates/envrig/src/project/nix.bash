# shellcheck shell=bash disable=SC1090
# Enters the development shell in the file $1, then prints its environment. What a shellHook prints is kept apart.
__envrig_script=$1
set --
source "$__envrig_script" >&2
/usr/bin/env -0
