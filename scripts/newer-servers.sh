#!/usr/bin/env bash
# Unpacks Debian testing's Prometheus and VictoriaMetrics into the user's cache, and prints the folder to put on PATH.
# It needs no root and leaves the system's apt alone. Delete the folder to get newer ones.
set -euo pipefail

folder="${XDG_CACHE_HOME:-$HOME/.cache}/rightsizer/newer-servers"

fail() {
  echo "$*" >&2
  exit 1
}

# The mirrors from which this system takes Debian itself, rather than security updates or a vendor's packages.
mirrors() {
  local codename
  codename=$(. /etc/os-release && echo "$VERSION_CODENAME")
  apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Created-By: Packages' 'Component: main' \
    "Release: $codename" | sort -u
}

unpack() {
  local staging=$1 apt="$1/apt"
  mkdir -p "$apt/lists/partial" "$apt/sources.list.d" "$staging/bin"
  mirrors | sed 's|.*|deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] & testing main|' >"$apt/sources.list"
  [[ -s $apt/sources.list ]] || fail "apt's sources name no Debian mirror. Put the newer servers on PATH yourself."
  cat >"$apt/apt.conf" <<CONF
#clear APT::Update;
#clear Acquire::IndexTargets::deb::DEP-11;
Dir::Etc::SourceList "$apt/sources.list";
Dir::Etc::SourceParts "$apt/sources.list.d";
Dir::State::Lists "$apt/lists";
Dir::Cache "$apt";
Acquire::Languages "none";
APT::Sandbox::User "$(id -un)";
CONF
  cd "$apt"
  # One broken mirror fails the update, though another may have the packages.
  apt-get -qq -c apt.conf update || true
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
