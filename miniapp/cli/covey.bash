# Completion of the covey command for bash, and for zsh after `autoload -U bashcompinit && bashcompinit`.
# shellcheck shell=bash disable=SC2207

# Words come from covey's own help and messages, so they are those of the build at hand.
_covey_options() { "$1" ${2:+"$2"} --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*[a-z]\b' | grep -vx -- --kokkos; }
_covey_known() { "$@" 2>&1 | sed -n 's/.*(known: \(.*\))$/\1/p' | tr -d ,; }

_covey() {
  local program=$1 word=$2 previous=$3 commands='run compare compile emit flame card report decks' command='' earlier words=''
  for earlier in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ -z $command && " $commands " == *" $earlier "* ]]; then command=$earlier; fi
  done
  case $previous in
    --variant | --policy | --section | --configuration) words=$(_covey_known "$program" card "$previous" '?') ;;
    -*) [[ $previous == --quick || $previous == --reference ]] || return 0 ;;
  esac
  if [[ -n $words ]]; then
    # These take lists, so only the part after the last comma is completed.
    COMPREPLY=($(compgen -P "${word%"${word##*,}"}" -W "$words" -- "${word##*,}"))
  elif [[ $word == -* ]]; then
    COMPREPLY=($(compgen -W "$(_covey_options "$program" "$command")" -- "$word"))
  elif [[ -z $command ]]; then
    COMPREPLY=($(compgen -W "$commands" -- "$word"))
  fi
}

# Where there is no word to offer, the shell completes a file's name.
complete -o default -F _covey covey
