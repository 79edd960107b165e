# Runs a command line, in the global scope as a prompt does. line.rs fills in the @WORDS@.
try {
    ${function:__envrigLine} = @LINE@ + "`n`n" + '$global:__envrigSucceeded = $?'
} catch {
    $Host.UI.WriteErrorLine($_.Exception.GetBaseException().Message)
    exit 1
}
$__envrigSucceeded = $true
$global:LASTEXITCODE = 0
. __envrigLine @__envrigArguments
# `exit` would lose a table that is still being laid out.
$Host.SetShouldExit($(if ($__envrigSucceeded) { 0 } elseif ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }))
