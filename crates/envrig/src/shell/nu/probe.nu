# Runs after the start-up files, and adds the last hook before the first prompt. The probe fills in the @WORDS@.
$env.config.hooks.pre_prompt = ($env.config.hooks.pre_prompt? | default [] | append {||
    scope aliases | each {|it| $"alias ($it.name)\n" }
        | append (scope commands | where type == custom | each {|it| $"function ($it.name)\n" })
        | append "ready\n" | str join | save --raw --append @NAMES@
    run-external @PRINTER@ @PRINTER_ARGUMENT@ @END@ out>> @VALUES@
    run-external /bin/sh '-c' 'kill -s STOP $PPID'
    run-external /bin/sh '-c' 'kill -s KILL $PPID'
})
