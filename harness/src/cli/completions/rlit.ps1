using namespace System.Management.Automation
using namespace System.Management.Automation.Language
@GENERATED@
Register-ArgumentCompleter -Native -CommandName 'rlit' -ScriptBlock {
    param($word, $line, $cursor)

    $before = @($line.CommandElements.Extent.Where{ $_.EndOffset -lt $cursor }.Text | Select-Object -Skip 1)
    $program = 'rlit_run'
    if ($before.Count -gt 0 -and $before[0] -cin -split '@SUBCOMMANDS@') {
        $depth = if ($before[0] -cin -split '@NESTED@') { 2 } else { 1 }
        $program = "rlit_command $($before | Select-Object -First $depth)"
    }
    $ask = { param($text) [CommandCompletion]::CompleteInput($text, $text.Length, $null).CompletionMatches }
    # With no offer, PowerShell completes paths by itself.
    if ($word.StartsWith('-')) {
        & $ask "$program $word"
    } elseif ($before.Count -eq 0) {
        & $ask "rlit_command $word" | Where-Object ResultType -eq ParameterValue
        [CompletionCompleters]::CompleteFilename($word)
    } elseif ($before.Count -eq 1) {
        & $ask "$program $word" | Where-Object ResultType -eq ParameterValue
    }
}
