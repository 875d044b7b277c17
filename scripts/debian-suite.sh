# Sourced by scripts that take packages from another suite of Debian. It needs no root and leaves the system's apt alone.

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

# Makes a folder and goes there. `apt-get -c apt.conf` then sees only this suite, and a system with nothing installed.
enter_suite() {
  local suite=$1 apt=$2
  mkdir -p "$apt/lists/partial" "$apt/archives/partial" "$apt/sources.list.d"
  mirrors | sed "s|.*|deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] & $suite main|" >"$apt/sources.list"
  [[ -s $apt/sources.list ]] || fail "apt's sources name no Debian mirror, so Debian $suite's packages cannot be had."
  touch "$apt/status"
  cat >"$apt/apt.conf" <<CONF
#clear APT::Update;
#clear Acquire::IndexTargets::deb::DEP-11;
Dir::Etc::SourceList "$apt/sources.list";
Dir::Etc::SourceParts "$apt/sources.list.d";
Dir::State::Lists "$apt/lists";
Dir::State::status "$apt/status";
Dir::Cache "$apt";
Debug::NoLocking "true";
Acquire::Languages "none";
APT::Sandbox::User "$(id -un)";
CONF
  cd "$apt"
  # One broken mirror fails the update, though another may have the packages.
  apt-get -qq -c apt.conf update || true
}
