#!/usr/bin/env bash
# Unpacks Debian testing's Prometheus and VictoriaMetrics into the user's cache, and prints the folder to put on PATH.
# It needs no root and leaves the system's apt alone. Delete the folder to get newer ones.
set -euo pipefail
. "$(dirname "$0")/debian-suite.sh"

folder="${XDG_CACHE_HOME:-$HOME/.cache}/rightsizer/newer-servers"

unpack() {
  local staging=$1
  mkdir "$staging/bin"
  enter_suite testing "$staging/apt"
  apt-get -qq -c apt.conf download prometheus/testing promtool/testing victoria-metrics/testing
  for package in *.deb; do dpkg-deb -x "$package" root; done
  for program in prometheus promtool victoria-metrics; do
    mv "root/usr/bin/$program" "$staging/bin/"
    "$staging/bin/$program" --version >/dev/null || fail "Debian testing's $program does not run on this system."
  done
}

if [[ ! -d $folder/bin ]]; then
  hash apt-get 2>/dev/null || fail "This system has no apt-get. Put the newer servers on PATH yourself."
  echo "Unpacking Debian testing's Prometheus and VictoriaMetrics into $folder" >&2
  mkdir -p "$folder"
  staging=$(mktemp -d "$folder/staging-XXXXXX")
  trap 'rm -rf "$staging"' EXIT
  (unpack "$staging") >&2
  # The folder appears whole or not at all, even if two runs overlap.
  mv -T "$staging/bin" "$folder/bin" 2>/dev/null || [[ -d $folder/bin ]]
fi
echo "$folder/bin"
