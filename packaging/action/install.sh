#!/usr/bin/env bash
# The GitHub Action's first half: puts weir on the path of the job's later steps. It comes from the
# wheel that WEIR_WHEEL names, or else from the cache, or else from this checkout.
set -euo pipefail
prefix="$RUNNER_TEMP/weir"

if [ -n "${WEIR_WHEEL:-}" ]; then
  # pip would take any other text for the name of a package in its index, which is not this one.
  [[ $WEIR_WHEEL = *.whl || $WEIR_WHEEL = *.whl[?#]* ]] || {
    echo "error: 'wheel' must be the path or the address of a .whl file" >&2
    exit 2
  }
  python3 -m venv "$prefix"
  "$prefix/bin/pip" install --quiet --no-index -- "$WEIR_WHEEL"
elif [ ! -x "$prefix/bin/weir" ]; then
  "$(dirname "${BASH_SOURCE[0]}")/../../dev" install "$prefix"
fi

# A folder with weir alone, so that the job keeps its own python and pip.
mkdir -p "$RUNNER_TEMP/weir-bin"
ln -sf "$prefix/bin/weir" "$RUNNER_TEMP/weir-bin/weir"
echo "$RUNNER_TEMP/weir-bin" >>"$GITHUB_PATH"
