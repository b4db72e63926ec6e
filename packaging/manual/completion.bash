# Completion of faultline, for bash with bash-completion.

# Sets `choices` and `paths` for "COMMAND OPTION", "COMMAND options", "COMMAND operands" or
# "commands". It fails for anything else, such as an option that takes no value.
_faultline_look_up() {
    case $1 in
# GENERATED
    *) return 1 ;;
    esac
}

_faultline() {
    # shellcheck disable=SC2034 # _init_completion sets split
    local cur prev words cword split choices='' paths='' place
    _init_completion -s -n : || return
    for ((place = 2; place < COMP_CWORD; place++)); do
        if [[ ${COMP_WORDS[place]} == -- ]]; then
            _command_offset $((place + 1))
            return
        fi
    done

    if ((cword == 1)); then
        _faultline_look_up commands
    elif [[ $prev == -* ]] && _faultline_look_up "${words[1]} $prev"; then
        :
    elif [[ $cur == -* ]]; then
        _faultline_look_up "${words[1]} options"
    else
        _faultline_look_up "${words[1]} operands"
    fi

    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
    if [[ ${COMPREPLY[*]} == *: ]]; then
        compopt -o nospace 2>/dev/null
    fi
    __ltrim_colon_completions "$cur"
    case $paths in
    files) _filedir ;;
    folders) _filedir -d ;;
    esac
}

complete -F _faultline faultline
