function __envrig_follow --on-variable PWD
    # A trace must not show the values.
    set -l fish_trace
    begin
        builtin printf '%s\0' $__envrig_place $PWD
        @PRINT@
    end | command @PROGRAM@ | builtin source
end
