# Runs after the profiles of a pane's PowerShell. The host fills in the app's prefix and the words between at signs.
$global:__envrig = @{ Folder = @FOLDER@; Reported = @REPORTED@; Pending = $true; First = $true; Announced = $false; Prompt = $function:prompt }

# Reads records of four fields: layer, action, name and value. They are data, and never evaluated.
function global:__envrig_apply([string] $Name) {
    $file = [IO.Path]::Combine($global:__envrig.Folder, $Name)
    if (-not [IO.File]::Exists($file)) { return }
    if ($Name -eq 'layers') { $global:__envrig.Pending = $false }
    $reader = [IO.StreamReader]::new([IO.FileStream]::new($file, 'Open', 'Read', 'ReadWrite, Delete'))
    try { $fields = $reader.ReadToEnd().Split([char] 0) } finally { $reader.Dispose() }
    [IO.File]::Delete($file)
    $isWindowsHost = [IO.Path]::PathSeparator -eq ';'
    $hooked = @{
        direnv = "$($ExecutionContext.InvokeCommand.LocationChangedAction)" -ne '' -and $null -ne $env:DIRENV_DIR
        mise = $ExecutionContext.InvokeProvider.Item.Exists('function:_mise_hook')
    }
    for ($at = 0; $at + 3 -lt $fields.Length; $at += 4) {
        $layer, $action, $key, $value = $fields[$at..($at + 3)]
        if ($hooked[$layer]) { continue }
        switch ($action) {
            'set' { [Environment]::SetEnvironmentVariable($key, $value) }
            'default' { if ($null -eq [Environment]::GetEnvironmentVariable($key)) { [Environment]::SetEnvironmentVariable($key, $value) } }
            'unset' { [Environment]::SetEnvironmentVariable($key, [NullString]::Value) }
            'front' { $env:PATH = (@($value) + @("$env:PATH".Split([IO.Path]::PathSeparator) -cne $value)) -join [IO.Path]::PathSeparator }
            'back' { if ("$env:PATH".Split([IO.Path]::PathSeparator) -cnotcontains $value) { $env:PATH += [IO.Path]::PathSeparator + $value } }
            'deny' {
                foreach ($one in @([Environment]::GetEnvironmentVariables().Keys)) {
                    $isDenied = if ($isWindowsHost) { $one -match $key } else { $one -cmatch $key }
                    if ($isDenied -and -not $value.Contains(" $one ")) { [Environment]::SetEnvironmentVariable($one, [NullString]::Value) }
                }
            }
            'say' { [Console]::Error.WriteLine($value) }
            'loading' { if ($global:__envrig.Pending) { $global:__envrig.Announced = $true; [Console]::Error.WriteLine($value) } }
            'loaded' { if ($global:__envrig.Announced) { [Console]::Error.WriteLine($value) } }
        }
    }
}

function global:__envrig_member([string] $Name, [string] $Value) {
    $characters = foreach ($character in $Value.Substring(0, [Math]::Min($Value.Length, 256)).ToCharArray()) {
        $code = [int] $character
        if ($code -lt 32 -or $code -gt 126 -or $code -eq 34 -or $code -eq 92) { '\u{0:x4}' -f $code } else { $character }
    }
    '"' + $Name + '":"' + (-join $characters) + '"'
}

function global:__envrig_report {
    $state = $global:__envrig
    if ($state.Pending) { __envrig_apply 'layers' }
    if ($state.First) {
        $state.First = $false
        __envrig_apply 'first'
    }
    if ([Console]::IsOutputRedirected) { return }
    $start, $end = "$([char] 27)]", "$([char] 7)"
    $id = "$env:THEAPP_AGENT_ID"
    $color = if ($id) { "$env:THEAPP_AGENT_COLOR" } else { '' }
    if (-not "$id|$color".Equals($state.Reported)) {
        $state.Reported = "$id|$color"
        $members = @(
            if ($id) { __envrig_member 'THEAPP_AGENT_ID' $id }
            if ($color) { __envrig_member 'THEAPP_AGENT_COLOR' $color }
        )
        [Console]::Write($start + '16162;E;{' + ($members -join ',') + '}' + $end)
    }
    $folder = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
    $pieces = foreach ($piece in $folder.Split([IO.Path]::DirectorySeparatorChar)) { [Uri]::EscapeDataString($piece) }
    $lead = if ($folder.StartsWith('/')) { '' } else { '/' }
    [Console]::Write($start + '7;file://' + @MACHINE@ + $lead + ($pieces -join '/') + $end)
}

# The user's prompt runs first, while `$?` is still that of their last command.
function global:prompt {
    try { & $global:__envrig.Prompt } finally { try { __envrig_report } catch { $global:Error.RemoveAt(0) } }
}

if (-not $ExecutionContext.InvokeProvider.Item.Exists('function:muxlog')) {
    function global:muxlog {
        $pointerOf = { param($Target) [IO.Path]::Combine("$env:THEAPP_LOG_DIR", "current-$Target-v$env:THEAPP_VERSION.path") }
        $target, $words = 'host', [Collections.ArrayList]::new($args)
        if ($words.Count -and "$($words[0])" -match '^[\w-]+$' -and ($words[0] -in 'host', 'srv' -or [IO.File]::Exists((& $pointerOf $words[0])))) {
            $target = $words[0]
            $words.RemoveAt(0)
        }
        $pointer = & $pointerOf $target
        if ($words.Count -gt 1) { return Write-Error 'usage: muxlog [host|srv] [tail|cat|PATTERN]' }
        if (-not [IO.File]::Exists($pointer)) { return Write-Error "no current log of ${target}: $pointer is missing" }
        $log = [IO.File]::ReadAllText($pointer).Split("`n")[0].TrimEnd("`r")
        if (-not [IO.Path]::IsPathRooted($log) -and ($log -in '', '.', '..' -or $log -ne [IO.Path]::GetFileName($log))) {
            return Write-Error "$pointer must hold a file name or a whole path"
        }
        $log = [IO.Path]::Combine($env:THEAPP_LOG_DIR, $log)
        switch -CaseSensitive ("$words") {
            '' { Get-Content -LiteralPath $log -Tail 50 -Wait:($MyInvocation.PipelineLength -le 1) }
            'tail' { Get-Content -LiteralPath $log -Tail 50 -Wait }
            'cat' { Get-Content -LiteralPath $log }
            default { Select-String -LiteralPath $log -CaseSensitive -Pattern $_ | ForEach-Object Line }
        }
    }
}

# The layers come before the user's prompt, which may show them.
__envrig_apply 'layers'

# The host calls this function for each command line, so layers that became ready while it was typed come before it.
if ($global:__envrig.Pending -and $ExecutionContext.InvokeProvider.Item.Exists('function:PSConsoleHostReadLine')) {
    $global:__envrig.ReadLine = $function:PSConsoleHostReadLine
    function global:PSConsoleHostReadLine {
        try { & $global:__envrig.ReadLine } finally {
            try { if ($global:__envrig.Pending) { __envrig_apply 'layers' } } catch { $global:Error.RemoveAt(0) }
        }
    }
}
