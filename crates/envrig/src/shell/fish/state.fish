# Prints the shell's state.
set -l fish_trace
builtin printf '\0\035envrig\035%s\0%s\0' version $version
for __envrig_name in (set --names --global) (set --names --universal)
    # `history` is long, and fish's own.
    if builtin test $__envrig_name != history; and not set --query --export $__envrig_name
        builtin printf '\0\035envrig\035variable\0%s\0' $__envrig_name
        builtin string join0 -- $$__envrig_name
    end
end

# Functions that fish loads by itself come back in the same way. Emptying the path makes it forget those.
set -l __envrig_path $fish_function_path
set -g fish_function_path
set -l __envrig_names (builtin functions --all --names)
# Later versions list those that are built in, and loading them would take long. Few of fish's helpers are ever
# overridden. For the others an empty file is found first, so only those that the user has defined are printed.
set -l __envrig_built_in (builtin status list-files functions/ 2>/dev/null |
    builtin string replace --regex --filter '^functions/(.*)\.fish$' '$1')
set -l __envrig_helper '^(?:__)?fish_(?!prompt|greeting|title).*'
set -l __envrig_helpers (builtin string match --regex -- $__envrig_helper $__envrig_built_in | builtin string join '|')
set -l __envrig_wanted (builtin string match --regex --invert -- "^(?:$__envrig_helpers)\$" $__envrig_names)
set -l __envrig_folder (builtin status dirname)
for __envrig_name in (builtin string match --regex --invert -- $__envrig_helper $__envrig_built_in)
    builtin true >$__envrig_folder/$__envrig_name.fish
end
set -g fish_function_path $__envrig_folder
for __envrig_name in $__envrig_wanted
    builtin printf '\0\035envrig\035function\0%s\0' $__envrig_name
    builtin functions -- $__envrig_name
end
set -g fish_function_path $__envrig_path
builtin printf '\0\035envrig\035end\0\0'
