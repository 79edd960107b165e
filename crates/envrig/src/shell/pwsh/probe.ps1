# Runs after the profiles and report.ps1. The probe fills in the @WORDS@.
$send = {
    param([string] $Pipe, [string] $Text)
    $bytes = [System.Text.Encoding]::UTF8.GetBytes($Text)
    $stream = [System.IO.FileStream]::new($Pipe, 'Open', 'Write', 'ReadWrite')
    $stream.Write($bytes, 0, $bytes.Length)
    $stream.Dispose()
}
& $send @NAMES@ (($__envrigReport + 'ready', '') -join "`n")
$pairs = foreach ($pair in [System.Environment]::GetEnvironmentVariables().GetEnumerator()) { "$($pair.Key)=$($pair.Value)" }
& $send @VALUES@ ((@($pairs) + @END@, '') -join "`0")
[System.Threading.Thread]::Sleep(5000)
[System.Diagnostics.Process]::GetCurrentProcess().Kill()
