# Gives the lines that report.rs reads. Windows PowerShell 5.1 runs this too.
$line = {
    param([string] $Kind, [string] $Name, [string] $Code)
    $words = foreach ($text in $Name, $Code) { [Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes($text)) }
    'define ' + $Kind + ' ' + ($words -join ' ')
}
$escapes = [Management.Automation.Language.CodeGeneration]
$quote = { param([string] $Text) [string][char]39 + $escapes::EscapeSingleQuotedStringContent($Text) + [char]39 }
$target = { param([string] $Name) '${' + $escapes::EscapeVariableName($Name) + '}' }
$list = { param([string] $Drive) $ExecutionContext.InvokeProvider.ChildItem.Get($Drive, $false) }
$builtIn = [Management.Automation.Runspaces.InitialSessionState]::CreateDefault2()
$aliases = @{}
$functions = @{}
foreach ($entry in $builtIn.Commands) {
    if ($entry.CommandType -eq 'Alias') { $aliases[$entry.Name] = $entry.Definition }
    if ($entry.CommandType -eq 'Function') { $functions[$entry.Name] = $entry.Definition }
}
$unalias = { param([string] $Name) '$ExecutionContext.InvokeProvider.Item.Remove(' + (& $quote ('alias:' + $Name)) + ', $false, $true, $true)' }

if (@($global:Error.Where({ $_.Exception -is [Management.Automation.PSSecurityException] })).Count) { 'refused by the policy' }

# A module on this path loads by itself when it is used.
& $line code env:PSModulePath ('$env:PSModulePath = ' + (& $quote $env:PSModulePath))
$roots = @(([string] $env:PSModulePath).Split([IO.Path]::PathSeparator) -ne '') + $PSHOME
foreach ($module in Microsoft.PowerShell.Core\Get-Module) {
    if (-not [IO.File]::Exists($module.Path)) { continue }
    if (@($roots.Where({ $module.Path.StartsWith($_, 'OrdinalIgnoreCase') })).Count) { continue }
    'file ' + $module.Path
    & $line code ('module:' + $module.Name) ('$null = Import-Module -Global -DisableNameChecking ' + (& $quote $module.Path) + ' *>&1')
}

$automatic = 'args', 'input', 'PWD', 'PROFILE', 'LASTEXITCODE', 'Matches', 'StackTrace', 'PSScriptRoot', 'PSCommandPath',
    'PSBoundParameters', 'PSDefaultParameterValues', 'null', '_', '?', '^', '$'
$automatic += @($builtIn.Variables.Name)
foreach ($found in Microsoft.PowerShell.Utility\Get-Variable -Scope Global) {
    $value = $found.Value
    if ($found.Options -ne 'None' -or $found.Description -or $automatic -contains $found.Name -or $found.Name -like '__envrig*') { continue }
    if ($value -is [string]) {
        $code = & $quote $value
    } elseif ($value -is [scriptblock]) {
        $code = '[scriptblock]::Create(' + (& $quote $value) + ')'
    } elseif ($value -is [ValueType] -or $value -is [array] -or $value -is [Collections.IDictionary]) {
        $code = '[Management.Automation.PSSerializer]::Deserialize(' + (& $quote ([Management.Automation.PSSerializer]::Serialize($value, 3))) + ')'
        if ($value -is [array]) { $code = '@(' + $code + ')' }
    } else { continue }
    & $line variable $found.Name ((& $target $found.Name) + ' = ' + $code)
}

foreach ($found in & $list 'function:') {
    'function ' + $found.Name
    if ($found.Module -or $found.Name -match '^(prompt$|__envrig)' -or $functions[$found.Name] -ceq $found.Definition) { continue }
    $file = $found.ScriptBlock.File
    if (-not $file -and $functions.ContainsKey($found.Name)) { continue }
    $code = & $quote $found.Definition
    if ($file) {
        'file ' + $file
        # With its file, it knows its $PSScriptRoot.
        $code = '[Management.Automation.Language.Parser]::ParseInput(' + $code + ', ' + (& $quote $file) + ', [ref] $null, [ref] $null).GetScriptBlock()'
    }
    if ($found.CommandType -eq 'Filter') {
        & $line code $found.Name ('filter ' + $found.Name + ' {' + $found.Definition + [char]10 + '}')
    } else {
        & $line code $found.Name ((& $target ('function:' + $found.Name)) + ' = ' + $code)
    }
}

foreach ($found in & $list 'alias:') {
    'alias ' + $found.Name
    $before = $aliases[$found.Name]
    $aliases.Remove($found.Name)
    if ($found.Module -or $before -eq $found.Definition) { continue }
    $code = '$null = $ExecutionContext.InvokeProvider.Item.Set(' + (& $quote ('alias:' + $found.Name)) + ', ' + (& $quote $found.Definition) + ', $true, $true)'
    if ($before) { $code = (& $unalias $found.Name) + '; ' + $code }
    & $line alias $found.Name $code
}
# An alias hides a function of its name, so profiles remove those in their way.
foreach ($name in $aliases.Keys) { & $line code ('alias:' + $name) (& $unalias $name) }
