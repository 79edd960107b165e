# Sourced after the start-up files. The probe fills in the @WORDS@.
unset savehist
if ("`alias precmd`" != "") eval precmd
unalias *
echo ready >! @NAMES@
@PRINTER@ @PRINTER_ARGUMENT@ @END@ >! @VALUES@
kill -s STOP $$
kill -s KILL $$
