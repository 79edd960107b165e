# Read in place of rc.elv, which it runs first. The probe fills in the @WORDS@.
use path
if (path:is-regular &follow-symlink @RC@) {
  try { eval &ns=(ns [&]) (slurp < @RC@) } catch { }
}
set edit:before-readline = [$@edit:before-readline {
  echo ready > @NAMES@
  (external @PRINTER@) @PRINTER_ARGUMENT@ @END@ > @VALUES@
  /bin/sh -c 'kill -s STOP $PPID'
  /bin/sh -c 'kill -s KILL $PPID'
}]
