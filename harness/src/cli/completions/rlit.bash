@GENERATED@
_rlit() {
    local word=$2 before=$3 subcommands='@SUBCOMMANDS@' found offers=()
    # bash cuts --order=lexical into three words.
    [[ $word == = ]] && word=
    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
    if ((COMP_CWORD > 1)) && [[ " $subcommands " == *" ${COMP_WORDS[1]} "* ]]; then
        _rlit_command "$1" "$word" "$before"
    else
        _rlit_run "$1" "$word" "$before"
    fi
    [[ $word == -* ]] && return
    # With no offer left, bash completes paths by itself.
    for found in "${COMPREPLY[@]}"; do
        [[ $found == -* ]] || offers+=("$found")
    done
    if ((COMP_CWORD == 1)) && found=$(compgen -W "$subcommands" -- "$word"); then
        compopt -o filenames 2>/dev/null
        local IFS=$'\n'
        read -r -d '' -a offers <<<"$found"$'\n'"$(compgen -f -- "$word")"
    fi
    COMPREPLY=("${offers[@]}")
}

complete -F _rlit -o bashdefault -o default rlit
