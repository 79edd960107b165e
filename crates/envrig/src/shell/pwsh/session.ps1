# Tells a session's state before its line and after it, to the pipe that the line has inherited.
$__envrigTell = {
    $pairs = foreach ($pair in [Environment]::GetEnvironmentVariables().GetEnumerator()) { $pair.Key + '=' + $pair.Value }
    $folder = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
    $parts = $folder, ($pairs -join [char]0), (@(& $__envrigReporter) -join [char]10), ''
    $bytes = [Text.Encoding]::UTF8.GetBytes($parts -join "`0`0`0")
    $pipe = [IO.FileStream]::new([Microsoft.Win32.SafeHandles.SafeFileHandle]::new([IntPtr][int]@PIPE@, $false), [IO.FileAccess]::Write)
    $pipe.Write($bytes, 0, $bytes.Length)
    $pipe.Flush()
}
& $__envrigTell
# A `finally` would end the line at its first error, which a prompt does not.
Register-EngineEvent PowerShell.Exiting -SupportEvent -Action { & $global:__envrigTell }
