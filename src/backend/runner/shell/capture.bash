# Loads the login profile as `bash -l` does, and prints the state that it leaves.
# Each record is a kind, a name and a value, each ended by a NUL.
# shellcheck disable=SC1090,SC1091

__qa_emit() { builtin printf '%s\0%s\0%s\0' "$@"; }
__qa_options() { builtin shopt -p; builtin set +o; builtin umask -p; builtin alias -p; }

__qa_emit options-before '' "$(__qa_options)"
__qa_known=" $(builtin compgen -v) "
__qa_known=${__qa_known//$'\n'/ }
__qa_files=$'\n'

{
  # The trap notes each file that the profile reads, so that an edit to any of them is seen.
  set -T
  trap '[[ $__qa_files == *$'"'\\n'"'"${BASH_SOURCE-}"$'"'\\n'"'* ]] || __qa_files+=${BASH_SOURCE-}$'"'\\n'" DEBUG
  [ -r /etc/profile ] && . /etc/profile
  __qa_system_path=$PATH
  for __qa_file in ~/.bash_profile ~/.bash_login ~/.profile; do
    if [ -r "$__qa_file" ]; then
      . "$__qa_file"
      break
    fi
  done
  trap - DEBUG
  set +T
} >/dev/null

# A command substitution would report errexit as off, so ask here.
case $- in *e*) __qa_errexit='set -e' ;; *) __qa_errexit= ;; esac
set +e
__qa_emit options '' "$(__qa_options)"$'\n'"$__qa_errexit"
set +uxv
IFS=$' \t\n'
__qa_emit system-path '' "$__qa_system_path"
# The trap misses a file that only defines functions. Bash knows where each came from.
__qa_defined=$(
  builtin shopt -s extdebug
  for __qa_name in $(builtin compgen -A function); do builtin declare -F "$__qa_name"; done |
    while builtin read -r _ _ __qa_file; do builtin echo "$__qa_file"; done
)
__qa_emit files '' "$__qa_files$__qa_defined"

for __qa_name in $(builtin compgen -e); do
  __qa_emit export "$__qa_name" "${!__qa_name}"
  __qa_known+="$__qa_name "
done
for __qa_name in $(builtin compgen -v); do
  case $__qa_name in __qa_* | BASH* | INPUT_* | FUNCNAME | OLDPWD | PIPESTATUS) continue ;; esac
  [[ $__qa_known == *" $__qa_name "* ]] && continue
  __qa_emit variable "$__qa_name" "$(builtin declare -p "$__qa_name")"
  __qa_emit value "$__qa_name" "${!__qa_name}"
done
__qa_emit functions '' "$(unset -f __qa_emit __qa_options; builtin declare -f)"
__qa_emit function-names '' "$(builtin compgen -A function)"
__qa_emit end '' ''
