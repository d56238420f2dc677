# Prints the limits that a child inherits from the shell that starts it, whichever shell that is.
printf '\0=limits%s\0' "${1:+-$1}"
umask -p
for limit in c d f l n s t u v; do
  printf '\0ulimit -%s ' $limit
  ulimit -H -$limit
  printf 'ulimit -S -%s ' $limit
  ulimit -S -$limit
done
[[ $1 ]] || printf '\0=end\0'
