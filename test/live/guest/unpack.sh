#!/usr/bin/env bash
# Unpacks a Debian kernel and container runtime into the user's cache, and prints the folder. It needs no root.
set -euo pipefail
. "$(dirname "$0")/../../../scripts/debian-suite.sh"

suite=trixie
cache="${XDG_CACHE_HOME:-$HOME/.cache}/rightsizer"
folder="$cache/guest-$(cksum <"$0" | cut -d ' ' -f 1)"

unpack() {
  local root="$1/root"
  enter_suite "$suite" "$1/apt"
  apt-get -qq -c apt.conf install --download-only --no-install-recommends \
    base-files busybox-static containerd containernetworking-plugins iproute2 kmod linux-image-cloud-amd64 mount runc
  # No package's install script is run, so the links from /bin and /lib, which base-files has, must come first.
  for package in archives/base-files_*.deb archives/*.deb; do dpkg-deb -x "$package" "$root"; done
  mv "$root"/boot/vmlinuz-* "$root/boot/vmlinuz"
  rm -rf "$root"/usr/share/{doc,locale,man}
}

if [[ ! -d $folder ]]; then
  echo "Unpacking Debian $suite's kernel and containerd into $folder" >&2
  mkdir -p "$cache"
  staging=$(mktemp -d "$cache/staging-XXXXXX")
  trap 'rm -rf "$staging"' EXIT
  (unpack "$staging") >&2
  mv -T "$staging/root" "$folder"
fi
echo "$folder"
