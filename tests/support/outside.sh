# For tests that use Ferry from outside, as a user would. Their arguments are CASE BUILD_FOLDER COMPILER.
set -euo pipefail
build=$2 compiler=$3
here=$(cd "$(dirname "$0")" && pwd)
top=$(cd "$here/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ferry=$build/bin/ferry plugin=-fplugin=$build/lib/libferry-plugin.so
pocl=("$top/scripts/on-driver" pocl)

# expect STATUS PATTERN... -- COMMAND...
expect() {
  local wanted=$1 patterns=() status=0 output pattern
  shift
  while [[ $1 != -- ]]; do patterns+=("$1") && shift; done
  shift
  output=$("$@" 2>&1) || status=$?
  [[ $status == "$wanted" ]] || { echo "$* exited with $status, not $wanted: $output"; exit 1; }
  for pattern in "${patterns[@]}"; do
    grep -Eq -- "$pattern" <<<"$output" || { echo "$* did not say '$pattern': $output"; exit 1; }
  done
}

# never PATTERN -- COMMAND...
never() {
  local output
  output=$("${@:3}" 2>&1) || true
  ! grep -Eq -- "$1" <<<"$output" || { echo "${*:3} said '$1': $output"; exit 1; }
}
