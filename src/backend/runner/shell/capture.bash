# Evaluates $1, which loads a profile or a project's set-up, and prints the state that it leaves.
# Each entry ends in a NUL. One that begins with = names the section of those after it.
# shellcheck disable=SC1090,SC1091

__qa_load=$1
set --
__qa_section() { builtin printf '\0=%s\0' "$1"; }
__qa_options() { builtin shopt -p; builtin set +o; builtin alias -p; }

__qa_section options-before
__qa_options
"$BASH" -p -c "$QUICK_ACTIONS_CAPTURE" bash before
__qa_known=" $(builtin compgen -v) "
__qa_known=${__qa_known//$'\n'/ }
__qa_files=$'\n'

{
  # The trap notes each file that is read, so that an edit to any of them is seen. It also notes the
  # command before the present one, after the name of its file if it has one.
  set -T
  trap '__qa_before=${__qa_last-} __qa_last=${BASH_SOURCE-}$BASH_COMMAND; [[ $__qa_files == *$'"'\\n'"'"${BASH_SOURCE-}"$'"'\\n'"'* ]] || __qa_files+=${BASH_SOURCE-}$'"'\\n'" DEBUG
  eval "$__qa_load"
  trap - DEBUG
  set +T
} >&2

__qa_section options
__qa_options
set +euxv
IFS=$' \t\n'
__qa_section refused
builtin printf %s "${__qa_refused-}"
__qa_section system-path
builtin printf %s "${__qa_system_path-}"
__qa_section files
builtin printf %s "$__qa_files"
# The trap misses a file that only defines functions. Bash knows where each came from.
(
  builtin shopt -s extdebug
  for __qa_name in $(builtin compgen -A function); do builtin declare -F "$__qa_name"; done |
    while builtin read -r _ _ __qa_file; do builtin echo "$__qa_file"; done
)

for __qa_name in $(builtin compgen -e); do __qa_known+="$__qa_name "; done
for __qa_name in $(builtin compgen -v); do
  case $__qa_name in __qa_* | BASH* | INPUT_* | FUNCNAME | OLDPWD | PIPESTATUS) continue ;; esac
  [[ $__qa_known == *" $__qa_name "* ]] && continue
  __qa_section values
  builtin printf %s "$__qa_name=${!__qa_name}"
  __qa_section declarations
  builtin printf %s "$__qa_name="
  builtin declare -p "$__qa_name"
done
__qa_section functions
(
  unset -f __qa_section __qa_options
  builtin declare -f
)
__qa_section function-names
builtin compgen -A function | while builtin read -r; do [[ $REPLY == __qa_* ]] || builtin echo "$REPLY"; done
__qa_section alias-names
builtin compgen -a
__qa_section exports
/usr/bin/env -0 && exec "$BASH" -p -c "$QUICK_ACTIONS_CAPTURE"
