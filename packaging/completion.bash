# shellcheck shell=bash
# Bash completion for quince. Commands and options come from its own help, so they stay current.

_quince() {
    local quince=${COMP_WORDS[0]} current=${COMP_WORDS[COMP_CWORD]} words
    local previous=${COMP_WORDS[COMP_CWORD - 1]}

    if [ "$COMP_CWORD" -eq 1 ]; then
        words=$("$quince" --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p')" --help --version"
    elif [ "$previous" = --device ]; then
        words="auto sim $(compgen -G '/dev/dri/renderD*')"
    elif [ "$previous" = --stage ]; then
        words="vertex fragment compute"
    elif [ "$previous" = --level ]; then
        words="uapi firmware"
    elif [ "$previous" = --same ]; then
        words="report output"
    elif [ "$previous" = --skip ]; then
        words="submissions commands draws bindings pages words"
    elif [ "$previous" = -- ] && [ -n "$current" ]; then
        words=$(compgen -c -- "$current")
    elif [[ $current == -* ]]; then
        words=$("$quince" help "${COMP_WORDS[1]}" 2>/dev/null | sed '/^Example/,$d' |
            grep -oE -- '--[a-z][a-z-]*' | sort -u)" --help"
    elif [ "${COMP_WORDS[1]}" = check ] && [ "$previous" != -o ] && [ "$previous" != --output ]; then
        words=$("$quince" check --list | sed -n 's/^ *\([a-z][a-z0-9-]*\).*/\1/p' | sort -u)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _quince quince
