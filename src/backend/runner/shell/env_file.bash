# Exports what a .env file sets. Such a file is not bash: its values have spaces, & and $ unquoted.
load_env_file() {
  local __qa_line __qa_name __qa_value __qa_quote __qa_done __qa_more
  local __qa_start='^[[:space:]]*(export[[:space:]]+)?([A-Za-z_][A-Za-z0-9_]*)[[:space:]]*=(.*)$'
  while IFS= read -r __qa_line || [[ $__qa_line ]]; do
    __qa_line=${__qa_line#$'\xef\xbb\xbf'}
    [[ ${__qa_line%$'\r'} =~ $__qa_start ]] || continue
    __qa_name=${BASH_REMATCH[2]} __qa_line=${BASH_REMATCH[3]}
    __qa_value=${__qa_line#"${__qa_line%%[![:space:]]*}"}
    __qa_quote=${__qa_value:0:1}
    case $__qa_quote in
      \" | \')
        __qa_done="^'([^']*)'"
        [[ $__qa_quote == \" ]] && __qa_done='^"((\\.|[^"\\])*)"'
        until [[ $__qa_value =~ $__qa_done ]]; do
          if ! IFS= read -r __qa_more && [[ ! $__qa_more ]]; then
            echo "${1:-.env}: the quote after $__qa_name is never closed" >&2
            return 1
          fi
          __qa_value+=$'\n'${__qa_more%$'\r'}
        done
        __qa_value=${BASH_REMATCH[1]}
        [[ $__qa_quote == \" ]] && __qa_value=${__qa_value//'\n'/$'\n'} && __qa_value=${__qa_value//'\"'/'"'}
        ;;
      *)
        __qa_value=${__qa_line%%[[:space:]]#*}
        __qa_value=${__qa_value#"${__qa_value%%[![:space:]]*}"}
        __qa_value=${__qa_value%"${__qa_value##*[![:space:]]}"}
        ;;
    esac
    __qa_done=
    while [[ $__qa_quote != \' && $__qa_value =~ \$\{([A-Za-z_][A-Za-z0-9_]*)(:-([^}]*))?\} ]]; do
      __qa_more=${BASH_REMATCH[1]}
      __qa_done+=${__qa_value%%"${BASH_REMATCH[0]}"*}${!__qa_more:-${BASH_REMATCH[3]}}
      __qa_value=${__qa_value#*"${BASH_REMATCH[0]}"}
    done
    export "$__qa_name=$__qa_done$__qa_value"
  done <"${1:-.env}"
}
