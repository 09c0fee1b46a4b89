# Fails if a PowerShell script in the checkout does not parse, or needs more than 5.1 to.
$ErrorActionPreference = 'Stop'

# The operators that PowerShell 7 added: && || ?: ?? ??= ?. ?[
$tooNew = 'AndAnd', 'OrOr', 'QuestionMark', 'QuestionQuestion', 'QuestionQuestionEquals', 'QuestionDot', 'QuestionLBracket'

$faults = foreach ($file in git ls-files --cached --others --exclude-standard '*.ps1') {
    $tokens, $errors = $null, $null
    $null = [Management.Automation.Language.Parser]::ParseFile("$PWD/$file", [ref] $tokens, [ref] $errors)
    $errors | ForEach-Object { "${file}:$($_.Extent.StartLineNumber): $($_.Message)" }
    $tokens | Where-Object { "$($_.Kind)" -in $tooNew } |
        ForEach-Object { "${file}:$($_.Extent.StartLineNumber): Windows PowerShell has no $($_.Text)" }
}
$faults
exit [int] [bool] $faults
