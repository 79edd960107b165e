function __envrig_follow --on-variable PWD
    begin
        builtin printf '%s\0' $__envrig_place $PWD
        @PRINT@
    end | command @PROGRAM@ | builtin source
end
