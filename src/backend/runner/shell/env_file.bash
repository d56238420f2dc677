# Exports what .env files set. Such a file is not bash: its values have spaces, & and $ unquoted.
load_env_file() {
  local __qa_file __qa_line __qa_name __qa_value
  local __qa_start='^[[:space:]]*(export[[:space:]]+)?([A-Za-z_][A-Za-z0-9_]*)[[:space:]]*=(.*)$'
  for __qa_file in "${@:-.env}"; do
    while IFS= read -r __qa_line || [[ $__qa_line ]]; do
      __qa_line=${__qa_line#$'\xef\xbb\xbf'}
      [[ ${__qa_line%$'\r'} =~ $__qa_start ]] || continue
      __qa_name=${BASH_REMATCH[2]} __qa_line=${BASH_REMATCH[3]}
      __qa_value=${__qa_line#"${__qa_line%%[![:space:]]*}"}
      case $__qa_value in
        \'*) __qa_unquote \' || return ;;
        \"*)
          __qa_unquote \" || return
          __qa_value=${__qa_value//'\n'/$'\n'}
          __qa_fill_in
          ;;
        *)
          __qa_value=${__qa_line%%[[:space:]]#*}
          __qa_value=${__qa_value#"${__qa_value%%[![:space:]]*}"}
          __qa_value=${__qa_value%"${__qa_value##*[![:space:]]}"}
          __qa_fill_in
          ;;
      esac
      # Bash keeps a few names, such as UID, for itself.
      export "$__qa_name=$__qa_value" || :
    done <"$__qa_file" || return
  done
}

# A value ends at a quote that has nothing but a comment after it, on this line or a later one.
__qa_unquote() {
  local __qa_more __qa_end="$1[[:blank:]]*(#[^"$'\n'"]*)?\$"
  local __qa_simple="^$1([^$1]*[^$1\\])?$__qa_end" __qa_any="^$1(.*[^\\])?$__qa_end"
  until [[ $__qa_value =~ $__qa_simple || $__qa_value =~ $__qa_any ]]; do
    if ! IFS= read -r __qa_more && [[ ! $__qa_more ]]; then
      echo "$__qa_file: the quote after $__qa_name is never closed" >&2
      return 1
    fi
    __qa_value+=$'\n'${__qa_more%$'\r'}
  done
  __qa_value=${BASH_REMATCH[1]//"\\$1"/$1}
}

# `$name` stays if there is no such variable, since it is then more likely part of a password.
__qa_fill_in() {
  local __qa_done= __qa_other
  local __qa_use='\\\$|\$\{([A-Za-z_][A-Za-z0-9_]*)(:-([^}]*))?\}|\$([A-Za-z][A-Za-z0-9_]*)'
  while [[ $__qa_value =~ $__qa_use ]]; do
    __qa_done+=${__qa_value%%"${BASH_REMATCH[0]}"*}
    __qa_value=${__qa_value#*"${BASH_REMATCH[0]}"}
    __qa_other=${BASH_REMATCH[1]}${BASH_REMATCH[4]}
    case ${BASH_REMATCH[0]} in
      \\*) __qa_done+=\$ ;;
      \$\{*) __qa_done+=${!__qa_other:-${BASH_REMATCH[3]}} ;;
      *) __qa_done+=${!__qa_other-${BASH_REMATCH[0]}} ;;
    esac
  done
  __qa_value=$__qa_done$__qa_value
}
