#compdef rlit

@GENERATED@
_rlit() {
    local -a subcommands=(@SUBCOMMANDS@)
    if (( CURRENT > 2 && ${subcommands[(Ie)$words[2]]} )); then
        _rlit_command "$@"
    elif (( CURRENT == 2 )) && [[ $PREFIX != -* ]]; then
        _alternative 'commands:command:_rlit_command_commands' 'files:path:_files'
    else
        _rlit_run "$@"
    fi
}

if [[ $funcstack[1] == _rlit ]]; then
    _rlit "$@"
else
    compdef _rlit rlit
fi
