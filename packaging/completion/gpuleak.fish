# Subcommands and flags are read from --help, so this cannot fall behind.

function __gpuleak_offers
    set -l words (commandline -opc)
    if test (count $words) -eq 1
        gpuleak --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z]*\)  */\1\t/p'
    else if not contains -- -- $words; and string match -q -- '-*' (commandline -ct)
        gpuleak $words[2] --help 2>/dev/null | awk '/^  -/ { gsub(",", "\n", $1); print $1 }'
    end
end

complete -c gpuleak -a '(__gpuleak_offers)'
complete -c gpuleak -n __fish_use_subcommand -f
