# Runs after the start-up files of a pane's fish. The host fills in the app's prefix and the words between at signs.
set -g __envrig_folder @FOLDER@
set -g __envrig_reported @REPORTED@
set -g __envrig_pending yes
set -g __envrig_first yes

# Reads records of four fields: layer, action, name and value. They are data, and never evaluated.
function __envrig_apply
    set -l __envrig_fields (string split0 <$argv[1])
    while set -q __envrig_fields[4]
        set -l __envrig_layer $__envrig_fields[1]
        set -l __envrig_action $__envrig_fields[2]
        set -l __envrig_name $__envrig_fields[3]
        set -l __envrig_value $__envrig_fields[4]
        set -e __envrig_fields[1..4]
        builtin test "$__envrig_layer" = direnv; and functions -q __direnv_export_eval; and continue
        builtin test "$__envrig_layer" = mise; and functions -q __mise_env_eval; and continue
        switch $__envrig_action
            case set
                set -gx $__envrig_name $__envrig_value 2>/dev/null
            case default
                set -q $__envrig_name; or set -gx $__envrig_name $__envrig_value 2>/dev/null
            case unset
                __envrig_unset $__envrig_name
            case front
                while set -l __envrig_at (contains -i -- $__envrig_value $PATH)
                    set -e PATH[$__envrig_at]
                end
                set -gx PATH $__envrig_value $PATH
            case back
                contains -- $__envrig_value $PATH; or set -gx PATH $PATH $__envrig_value
            case deny
                for __envrig_one in (set --names --export | string match -er -- $__envrig_name)
                    string match -q -- "* $__envrig_one *" $__envrig_value; or __envrig_unset $__envrig_one
                end
            case say
                builtin printf '%s\n' $__envrig_value >&2
            case loading
                set -q __envrig_pending; or continue
                set -g __envrig_announced yes
                builtin printf '%s\n' $__envrig_value >&2
            case loaded
                set -q __envrig_announced; and builtin printf '%s\n' $__envrig_value >&2
        end
    end
end

# A universal variable belongs to every fish of the user's, so it is hidden and not erased.
function __envrig_unset
    set -e -g $argv[1] 2>/dev/null
    set -q -U $argv[1]; and set -g --unexport $argv[1]
end

# Also runs before each command, for layers that became ready while it was typed.
function __envrig_take_layers --on-event fish_preexec
    if set -q __envrig_pending; and builtin test -e $__envrig_folder/layers
        set -e __envrig_pending
        __envrig_apply $__envrig_folder/layers
    end
end

function __envrig_member -a name value
    builtin printf '"%s":"' $name
    set -l at 0
    while set at (math $at + 1); and builtin test $at -le 256 -a $at -le (string length -- $value)
        set -l character (string sub -s $at -l 1 -- $value | string collect -N)
        set -l code (builtin printf %d "'$character" 2>/dev/null)
        builtin test $code -gt 65535; and set code 65533
        if builtin test $code -lt 32 -o $code -gt 126 -o $code -eq 34 -o $code -eq 92
            builtin printf '%su%04x' \\ $code
        else
            builtin printf %s (string sub -s $at -l 1 -- $value)
        end
    end
    builtin printf '"'
end

# fish 4 would report the folder too, unless this is defined. A host counts on one report for each prompt.
functions -q __fish_update_cwd_osc; or function __fish_update_cwd_osc; end

function __envrig_prompt --on-event fish_prompt
    __envrig_take_layers
    if set -q __envrig_first
        set -e __envrig_first
        builtin test -e $__envrig_folder/first; and __envrig_apply $__envrig_folder/first
    end
    builtin test -t 1; or return 0
    set -l id "$THEAPP_AGENT_ID"
    set -l color ''
    builtin test -n "$id"; and set color "$THEAPP_AGENT_COLOR"
    if builtin test "$id|$color" != "$__envrig_reported"
        set -g __envrig_reported "$id|$color"
        set -l members
        builtin test -n "$id"; and set -a members (__envrig_member THEAPP_AGENT_ID $id)
        builtin test -n "$color"; and set -a members , (__envrig_member THEAPP_AGENT_COLOR $color)
        set -l text (builtin printf %s $members)
        builtin printf '\e]16162;E;{%s}\a' "$text"
    end
    builtin printf '\e]7;file://%s%s\a' @MACHINE@ (string escape --style=url -- $PWD)
end

functions -q muxlog; or function muxlog --description 'Show the current log of the app'
    set -l target host
    set -l ending "-v$THEAPP_VERSION.path"
    if contains -- "$argv[1]" host srv
        or begin
            not string match -q -- '*/*' "$argv[1]"; and builtin test -f "$THEAPP_LOG_DIR/current-$argv[1]$ending"
        end
        set target $argv[1]
        set -e argv[1]
    end
    set -l pointer "$THEAPP_LOG_DIR/current-$target$ending"
    if set -q argv[2]
        builtin echo 'usage: muxlog [host|srv] [tail|cat|PATTERN]' >&2
        return 2
    else if not builtin test -r $pointer
        builtin echo "muxlog: no current log of $target: $pointer is missing" >&2
        return 1
    end
    read -l log <$pointer
    set log (string trim -r -c \r -- "$log")
    switch "$log"
        case '/*'
        case '' . .. '*/*'
            builtin echo "muxlog: $pointer must hold a file name or a whole path" >&2
            return 1
        case '*'
            set log "$THEAPP_LOG_DIR/$log"
    end
    switch "$argv[1]"
        case '' tail
            set -l follow
            if set -q argv[1]; or builtin test -t 1
                set follow -F
            end
            command tail -n 50 $follow -- $log
        case cat
            command cat -- $log
        case '*'
            command grep -E -e $argv[1] -- $log
    end
end

# The layers come before the user's prompt hooks, which may show them.
__envrig_take_layers
true
