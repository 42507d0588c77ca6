#!/usr/bin/env bash
# The GitHub Action's second half: runs validate, try and test. Each runs even if an earlier one has
# failed, and what it printed goes in the job's summary.
set -euo pipefail

case "$WEIR_STRICT" in
  true) strict=(--strict) ;;
  false) strict=() ;;
  *) echo "error: 'strict' must be true or false" >&2 && exit 2 ;;
esac
mkdir -p -- "$WEIR_REPORTS"
reports=$(realpath -- "$WEIR_REPORTS")
status=0

check() {
  local output verdict=passed
  output=$(weir -C "$WEIR_FACTORY" "$@" 2>&1) || { verdict=failed status=1; }
  printf '%s\n' "$output"

  # Indented lines are plain text in Markdown. GitHub drops a summary of more than 1 MB.
  {
    printf '### weir %s %s\n\n' "$1" "$verdict"
    tail -n 300 <<<"$output" | tr '\r' ' ' | cut -c1-1000 | sed 's/^/    /'
    echo
  } >>"$GITHUB_STEP_SUMMARY"
}

# The runner obeys lines of output that start with two colons, and a factory's names are in ours.
token=$(cat /proc/sys/kernel/random/uuid)
echo "::stop-commands::$token"

check validate "${strict[@]}"
check try --junit "$reports/try.xml"
cases=$(find -L "$WEIR_FACTORY/tests" -iname '*.yaml' -o -iname '*.yml' 2>/dev/null || true)
if [ -n "$cases" ]; then
  check test --junit "$reports/test.xml"
else
  echo "The factory has no cases in tests/. 'weir try --save' writes some."
fi

echo "::$token::"
exit "$status"
