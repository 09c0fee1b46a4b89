Register-ArgumentCompleter -Native -CommandName skillfoundry, skillfoundry.exe -ScriptBlock {
    param($Current, $Command, $Cursor)

    $words = @($Command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $Cursor } | ForEach-Object {
        if ($_ -is [Management.Automation.Language.StringConstantExpressionAst]) { $_.Value } else { $_.Extent.Text }
    })
    # Before 7.3, PowerShell drops an empty argument unless it is spelled out.
    $passing = Get-Variable PSNativeCommandArgumentPassing -ValueOnly -ErrorAction Ignore
    $words += if ($Current) { $Current.Trim('''"') } elseif ("$passing" -in '', 'Legacy') { '""' } else { '' }

    $env:SKILLFOUNDRY_COMPLETE = 'powershell'
    try { $lines = skillfoundry '--' @words } finally { Remove-Item Env:SKILLFOUNDRY_COMPLETE }
    foreach ($line in $lines) {
        $value, $help = $line.Split("`t")
        $typed = $value
        if ($value -match '[^\w./\\:=,-]') {
            $typed = "'$([Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($value))'"
        }
        [Management.Automation.CompletionResult]::new($typed, $value, 'ParameterValue', "$value $help")
    }
}
