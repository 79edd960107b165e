# Runs after the profiles and report.ps1. The console's code page would lose characters, so the answer is bytes.
$pairs = foreach ($pair in [Environment]::GetEnvironmentVariables().GetEnumerator()) { $pair.Key + '=' + $pair.Value }
$parts = '', ($__envrigReport -join [char]10), ($pairs -join [char]0), ''
$bytes = [Text.Encoding]::UTF8.GetBytes($parts -join 'BORDER')
$stream = [Console]::OpenStandardOutput()
$stream.Write($bytes, 0, $bytes.Length)
$stream.Flush()
[Diagnostics.Process]::GetCurrentProcess().Kill()
