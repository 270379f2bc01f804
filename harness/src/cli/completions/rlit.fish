@GENERATED@
complete -c rlit_command -n '__fish_seen_subcommand_from completions' -f -a 'bash zsh fish powershell'

function __rlit_complete
    set -l before (commandline -opc)[2..]
    set -l word (commandline -ct)
    if contains -- "$before[1]" @SUBCOMMANDS@
        complete -C (string join ' ' -- rlit_command (string escape -- $before) "$word")
    else
        set -q before[1]; or string match -q -- '-*' "$word"; or complete -C "rlit_command $word"
        complete -C (string join ' ' -- rlit_run (string escape -- $before) "$word")
    end
end

complete -c rlit -f -a '(__rlit_complete)'
