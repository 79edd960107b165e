# Runs after the start-up files. The probe fills in the @WORDS@.
if builtin test @STARTS_UP@ = no; eval @BEFORE@; end
if builtin test @HAS_AFTER@ = yes; builtin source @AFTER@; end
# Without this switch, a first prompt leaves a job behind that reads every manual page. That is a terminal's to start.
builtin set -q FISH_UNIT_TESTS_RUNNING; or builtin set -g FISH_UNIT_TESTS_RUNNING __envrig_switch
# The hooks before the prompt and before a command are called by name, since fish does not trace an event's handlers.
for __envrig_event in fish_prompt fish_preexec
    for __envrig_hook in (builtin functions --handlers-type generic | builtin string replace -rf "^$__envrig_event " '')
        if builtin functions -q -- $__envrig_hook
            $__envrig_hook (builtin string replace -f fish_preexec '' $__envrig_event)
        end
    end
end
# Asking for the prompt's function loads its file. Running it takes long, so that is only for one that exports.
if builtin test @STARTS_UP@ = yes; and builtin functions fish_prompt | builtin string match -qr '^\s*set +-(\w*[gU]\w*x|\w*x\w*[gU])'
    fish_prompt >/dev/null
end
# A theme may keep this shell's prompt in a universal variable, until its end.
for __envrig_name in (builtin set --names --universal | builtin string match -- "*_$fish_pid")
    builtin set -eU $__envrig_name
end
builtin true @END@
if builtin test "$FISH_UNIT_TESTS_RUNNING" = __envrig_switch; builtin set -e FISH_UNIT_TESTS_RUNNING; end
builtin echo ready >@NAMES@
@PRINTER@ @PRINTER_ARGUMENT@ @END@ >@VALUES@
begin
    builtin set -l fish_trace
    builtin source @STATE@ >@NAMES@
    builtin printf 'function %s\n' (builtin functions --names) >>@NAMES@
    builtin printf 'alias %s\n' (abbr --list) >>@NAMES@
    builtin echo jobs (builtin jobs --group) (builtin jobs --pid) >>@NAMES@
end
# Jobs from the start-up files share fish's process group. That must not be in the foreground at the end, or the
# system would hang up the disowned ones too.
builtin status job-control full
/bin/sh -c 'kill -s STOP $PPID'
/bin/sh -c 'kill -s KILL $PPID'
