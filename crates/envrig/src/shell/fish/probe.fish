# Runs after the start-up files. The probe fills in the @WORDS@.
builtin emit fish_prompt
builtin true @END@
begin
    builtin set -l fish_trace
    builtin source @STATE@ >@NAMES@
    builtin printf 'function %s\n' (builtin functions --names) >>@NAMES@
    builtin printf 'alias %s\n' (abbr --list) >>@NAMES@
    builtin echo ready >>@NAMES@
end
@PRINTER@ @PRINTER_ARGUMENT@ @END@ >@VALUES@
/bin/sh -c 'kill -s STOP $PPID'
/bin/sh -c 'kill -s KILL $PPID'
