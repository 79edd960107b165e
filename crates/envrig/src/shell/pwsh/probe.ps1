# Runs after the profiles. The probe fills in the @WORDS@.
try { $null = prompt } catch { }
$send = {
    param([string] $Pipe, [string] $Text)
    $bytes = [System.Text.Encoding]::UTF8.GetBytes($Text)
    $stream = [System.IO.FileStream]::new($Pipe, 'Open', 'Write', 'ReadWrite')
    $stream.Write($bytes, 0, $bytes.Length)
    $stream.Dispose()
}
$names = @(
    foreach ($found in $ExecutionContext.InvokeProvider.ChildItem.Get('alias:', $false)) { "alias $($found.Name)" }
    foreach ($found in $ExecutionContext.InvokeProvider.ChildItem.Get('function:', $false)) { "function $($found.Name)" }
)
& $send @NAMES@ (($names + 'ready', '') -join "`n")
$pairs = foreach ($pair in [System.Environment]::GetEnvironmentVariables().GetEnumerator()) { "$($pair.Key)=$($pair.Value)" }
& $send @VALUES@ ((@($pairs) + @END@, '') -join "`0")
[System.Threading.Thread]::Sleep(5000)
[System.Diagnostics.Process]::GetCurrentProcess().Kill()
