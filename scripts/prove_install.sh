#!/usr/bin/env bash
# Installs weir in each way, and uses it as a stranger would: with an empty
# environment, without privileges, and with the checkout, the clone and the toolchain out of reach.
# Run ./dev package first. The clone is of HEAD. It needs micromamba, curl, openssl and util-linux,
# and either root or user namespaces.
#
# usage: scripts/prove_install.sh [pip] [uv] [action] [conda] [archive] [clone]
set -euo pipefail

fail() {
  echo "FAIL  $*" >&2
  exit 1
}

# expect WHAT PATTERN COMMAND…: the command succeeds, and prints a match.
expect() {
  local output
  output=$("${@:3}" 2>&1 | tr -d '\0') || fail "$1: status $?"$'\n'"$output"
  grep -qE -- "$2" <<<"$output" || fail "$1: no match for $2"$'\n'"$output"
  echo "  ok  $1"
}

failing() { ! "$@"; }

check_files() {
  local file
  for file in weir/LICENSE weir/docs/cli.md weir/schemas/config.schema.json \
    bash-completion/completions/weir zsh/site-functions/_weir fish/vendor_completions.d/weir.fish; do
    [ -s "$prefix/share/$file" ] || fail "share/$file is missing"
  done
  echo "  ok  the licence, manual, schemas and completions are there"
  for file in bin/weir lib/weir/libweir-data.so "$libraries"/{libduckdb,libtdsodbc}.so; do
    ldd "$prefix/$file" | grep '=>' | grep -vF "=> $prefix/" |
      grep -vE '^\s(lib(c|dl|m|pthread|resolv|rt|util)\.so|/lib64/ld-linux)' &&
      fail "$file takes those libraries from elsewhere"
  done
  echo "  ok  only the C library comes from the system"
}

check_commands() {
  expect "weir init" "Wrote weir.yaml" weir init
  expect "weir validate" "0 errors" weir validate --strict
  expect "weir run" "ExportOrders Succeeded" weir run ExportOrders
  expect "weir test" " 0 failed" weir test
  expect "weir schema" linkedServices weir schema config
  expect "a time zone" "2026-07-01T14:00:00" \
    weir eval "@convertFromUtc('2026-07-01T12:00:00Z', 'W. Europe Standard Time')"
  # shellcheck disable=SC2016
  expect "completion in bash" ExportOrders bash -c \
    '. "$0"; COMP_WORDS=(weir run Ex) COMP_CWORD=2; _weir; echo "${COMPREPLY[@]}"' \
    "$prefix/share/bash-completion/completions/weir"

  cp -R "$prefix/share/weir/samples/deltalake" ../delta
  expect "the Delta sample loads" "Deltalake Succeeded" weir -C ../delta run Deltalake
  expect "the Delta sample merges" "Deltalake Succeeded" \
    weir -C ../delta run Deltalake -p file=changes.csv
  expect "the Delta table has five rows" "5 rows" weir peek ../delta/data/lake/sink/locations
}

# Every request goes to a daemon started here, whose certificate is the system's only authority.
check_network() {
  weir serve --listen 127.0.0.1:0 --tls-cert "$tls/cert.pem" --tls-key "$tls/key.pem" >../log 2>&1 &
  trap 'kill $!; wait' EXIT
  local address="" script
  for _ in {1..100}; do
    address=$(grep -so 'https://127.0.0.1:[0-9]*' ../log | sed -n 1p) && break
    sleep 0.1
  done
  [ -n "$address" ] || fail "weir serve: $(cat ../log)"
  local get=(curl --silent --show-error --fail --cacert "$tls/cert.pem")
  expect "the monitor's page" "<title>weir</title>" "${get[@]}" "$address/"
  script=$("${get[@]}" "$address/" | grep -om1 'assets/[^"]*\.js')
  expect "the monitor's script" createRoot "${get[@]}" "$address/$script"

  mkdir -p ../probe/{pipeline,linkedService}
  cd ../probe
  cat >pipeline/Get.json <<JSON
{ "name": "Get", "properties": { "activities": [ { "name": "Get", "type": "WebActivity",
  "typeProperties": { "method": "GET", "url": "$address/healthz" } } ] } }
JSON
  expect "HTTPS trusts the system's authorities" "Get Succeeded" weir run Get

  # The daemon is no database, but only a driver that has loaded can say so.
  echo '{ "name": "ls_sql", "properties": { "type": "SqlServer" } }' >linkedService/ls_sql.json
  cat >weir.yaml <<YAML
linkedServices:
  ls_sql: { odbc: "Driver=FreeTDS;Server=127.0.0.1;Port=${address##*:};Uid=u;Pwd=unused" }
YAML
  expect "FreeTDS loads" "TDS server" failing weir sql ls_sql -c "SELECT 1"
}

# In a mount namespace of its own, so that no other process sees these mounts.
isolate() {
  local prefix=$1 libraries=$2 tls=$3 home=$4 become=$5 path
  # The checkout is about to go, and this script with it.
  cp "${BASH_SOURCE[0]}" "$home/prove.sh"
  cd "$home"
  for path in "${@:6}" /usr/share/zoneinfo; do
    [ ! -d "$path" ] || mount -t tmpfs -o ro none "$path"
  done
  for path in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt; do
    [ ! -e "$path" ] || mount --bind "$tls/cert.pem" "$path"
  done
  # shellcheck disable=SC2086
  exec $become env -i HOME="$home" PATH="$prefix/bin:/usr/bin:/bin" \
    bash prove.sh --check "$prefix" "$libraries" "$tls"
}

# prove PREFIX LIBRARIES, where the second is the libraries' folder in the first.
prove() {
  local home namespace=(unshare --mount) become="setpriv --reuid=65534 --regid=65534 --clear-groups"
  home=$(mktemp -d "$work/home.XXXX")
  if [ "$(id -u)" = 0 ]; then
    chown 65534 "$home"
  else
    namespace+=(--map-root-user)
    become="unshare --map-user=$(id -u) --map-group=$(id -g)"
  fi
  "${namespace[@]}" "$checkout/scripts/prove_install.sh" --isolate "$1" "$2" "$work/tls" "$home" \
    "$become" "$checkout" "$work/clone" "${XDG_CACHE_HOME:-$HOME/.cache}/weir"
}

quietly() {
  "$@" >"$work/log" 2>&1 || fail "$*"$'\n'"$(cat "$work/log")"
}

# The toolchain's pip and uv only install. Their environment is hidden when weir is used.
packaging_tool() {
  local name
  name=env-$(sha256sum "$checkout/packaging/environment.yml" | cut -c1-12)
  "${XDG_CACHE_HOME:-$HOME/.cache}/weir/$name/bin/$1" "${@:2}"
}

from_pip() {
  quietly packaging_tool python -m venv "$work/venv"
  quietly "$work/venv/bin/pip" install --no-index "$checkout"/build/dist/weir-*.whl
  prove "$work/venv" lib/weir
}

from_uv() {
  local wheels=("$checkout"/build/dist/weir-*.whl)
  export UV_CACHE_DIR="$work/uv/cache" UV_TOOL_DIR="$work/uv/tools" UV_TOOL_BIN_DIR="$work/uv/bin"
  export UV_OFFLINE=1
  cp -R "$checkout/samples/watermark" "$work/tried"
  expect "uvx tries a factory" "1 succeeded" packaging_tool uvx "${wheels[0]}" -C "$work/tried" try

  quietly packaging_tool uv tool install "${wheels[0]}"
  expect "the link that uv makes" "1 succeeded" "$work/uv/bin/weir" -C "$work/tried" try
  prove "$work/uv/tools/weir" lib/weir
}

# The steps of action.yml, with the variables that GitHub's runner would set.
from_action() {
  local wheels=("$checkout"/build/dist/weir-*.whl)
  mkdir "$work/runner"
  cp -R "$checkout/samples/watermark" "$work/checked"
  RUNNER_TEMP="$work/runner" GITHUB_PATH="$work/runner/path" WEIR_WHEEL="${wheels[0]}" \
    quietly "$checkout/packaging/action/install.sh"
  PATH="$(cat "$work/runner/path"):$PATH" WEIR_FACTORY="$work/checked" WEIR_STRICT=true \
    WEIR_REPORTS="$work/runner/reports" GITHUB_STEP_SUMMARY="$work/runner/summary" \
    expect "the action's checks" " 0 failed" "$checkout/packaging/action/check.sh"
}

from_conda() {
  # The package cache goes by name, and would give an earlier build of the same version.
  CONDA_PKGS_DIRS="$work/packages" quietly micromamba create --yes --prefix "$work/conda" \
    --override-channels --channel "file://$checkout/build/dist/channel" --channel conda-forge weir
  prove "$work/conda" lib
}

from_archive() {
  mkdir "$work/unpacked"
  tar -xzf "$checkout"/build/dist/weir-*.tar.gz --strip-components=1 -C "$work/unpacked"
  mv "$work/unpacked" "$work/moved elsewhere"
  prove "$work/moved elsewhere" lib/weir
}

from_clone() {
  quietly git clone "file://$checkout" "$work/clone"
  quietly "$work/clone/dev" install "$work/prefix"
  prove "$work/prefix" lib/weir
}

case "${1:-}" in
  --isolate) isolate "${@:2}" ;;
  --check)
    prefix=$2 libraries=$3 tls=$4
    [ "$(id -u)" != 0 ] || fail "still root"
    mkdir factory
    cd factory
    check_files
    check_commands
    check_network
    ;;
  *)
    checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
    [ $# != 0 ] || set -- pip uv action conda archive clone
    umask 022
    work=$(mktemp -d -t weir-install.XXXXXX)
    trap 'rm -rf "$work"' EXIT
    mkdir "$work/tls"
    quietly openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=weir \
      -addext subjectAltName=IP:127.0.0.1 -keyout "$work/tls/key.pem" -out "$work/tls/cert.pem"
    chmod -R a+rX "$work"
    for way in "$@"; do
      declare -F "from_$way" >/dev/null || fail "$way is none of pip, uv, action, conda, archive, clone"
      [ "$way" = clone ] || [ -d "$checkout/build/dist" ] || fail "run ./dev package first"
      echo "$way"
      "from_$way"
    done
    ;;
esac
