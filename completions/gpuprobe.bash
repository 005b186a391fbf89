# shellcheck shell=bash
# The program itself knows its words. It answers "/" where a file's name would do too.
_gpuprobe() {
    local line=${COMP_LINE:0:COMP_POINT} word begun
    begun=${line##* }
    COMPREPLY=()
    while IFS= read -r word; do
        if [ "$word" = / ]; then
            compopt -o filenames 2>/dev/null
            mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
        else
            [[ $word != *= ]] || compopt -o nospace 2>/dev/null
            # Bash replaces only what follows the last "=".
            COMPREPLY+=("${word:${#begun}-${#2}}")
        fi
    done < <("${1/#\~/$HOME}" --complete "$line" 2>/dev/null)
}
complete -F _gpuprobe gpuprobe
