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
# Later versions list those that are built in, and loading them all would take long. Few are ever overridden.
set -l __envrig_built_in (builtin status list-files functions/ 2>/dev/null |
    builtin string replace --regex --filter '^functions/((?:__)?fish_(?!prompt|greeting|title).*)\.fish$' '$1')
for __envrig_name in $__envrig_names
    if not builtin contains -- $__envrig_name $__envrig_built_in
        builtin printf '\0\035envrig\035function\0%s\0' $__envrig_name
        builtin functions -- $__envrig_name
    end
end
set -g fish_function_path $__envrig_path
builtin printf '\0\035envrig\035end\0\0'
