function __envrig_definitions
    builtin printf '\0\035envrig\035code\0umask\0set -g umask %s' $umask
    for __envrig_name in (set --names --global)
        if builtin test $__envrig_name != history; and not set --query --export $__envrig_name
            builtin printf '\0\035envrig\035variable\0%s\0' $__envrig_name
            builtin string join0 -- $$__envrig_name
        end
    end
    # Emptying the path makes fish forget the functions that it has loaded by itself. Later versions have those built in.
    set -l __envrig_path $fish_function_path
    set -g fish_function_path
    set -l __envrig_built_in (builtin status list-files functions/ 2>/dev/null |
        builtin string replace --regex --filter '^functions/(.*)\.fish$' '$1')
    for __envrig_name in (builtin functions --all --names)
        if not builtin contains -- $__envrig_name $__envrig_built_in
            builtin printf '\0\035envrig\035function\0%s\0' $__envrig_name
            builtin functions -- $__envrig_name
        end
    end
    set -g fish_function_path $__envrig_path
    builtin printf '\0\035envrig\035end\0\0'
end
function __envrig_save --on-event fish_exit
    set -l fish_trace
    begin
        builtin printf '\0\035envrig\035%s\0%s\0%s' folder $PWD "$__envrig_place" environment '' ''
        @PRINT@
        __envrig_definitions
    end >&@OUT@ 2>/dev/null
end
__envrig_definitions >&@OUT@ 2>/dev/null
