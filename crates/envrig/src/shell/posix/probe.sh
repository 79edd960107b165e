# Runs after the start-up files; a backslash keeps their aliases out. The probe fills in the @WORDS@.
# shellcheck shell=sh disable=SC1001,SC1012
\set +e
\command echo ready >|@NAMES@
@PRINTER@ @PRINTER_ARGUMENT@ @END@ >|@VALUES@
\command kill -s STOP $$
\command kill -s KILL $$
