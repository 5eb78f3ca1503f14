#!/usr/bin/env bash
# Runs each fuzz target in turn, since go test fuzzes only one at a time.
#
#   scripts/fuzz.sh DURATION [PACKAGE...]
set -euo pipefail
cd "$(dirname "$0")/.."

duration=${1:?usage: scripts/fuzz.sh DURATION [PACKAGE...]}
shift
[ $# -gt 0 ] || set -- ./...

failed=()
while read -r package dir; do
	for target in $(grep -hos '^func Fuzz[[:alnum:]_]*' "$dir"/*_test.go | cut -c6-); do
		echo "== $package $target"
		# By default each new input is minimised for up to a minute, which leaves little time to fuzz.
		go test -run '^$' -fuzz "^$target\$" -fuzztime "$duration" -fuzzminimizetime 100x "$package" </dev/null || failed+=("$package.$target")
	done
done < <(go list -f '{{.ImportPath}} {{.Dir}}' "$@")

if [ ${#failed[@]} -gt 0 ]; then
	printf 'failed: %s\n' "${failed[@]}" >&2
	exit 1
fi
