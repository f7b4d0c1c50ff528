# shellcheck shell=bash
# For scripts that need files from another Debian suite than the host's.

# use_archive TYPE SUITE points a private apt there, and leaves the host's alone.
# It sets the array apt to the flags for apt-get.
use_archive() {
  local home=$PWD/apt/$1-$2
  mkdir -p "$home/lists/partial"
  echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
    "http://deb.debian.org/debian $2 main" >"$home/sources.list"
  apt=(-qq -o Dir::Etc::SourceList="$home/sources.list"
    -o Dir::Etc::SourceParts=/dev/null -o Dir::State::Lists="$home/lists"
    -o Dir::State::status=/dev/null -o Dir::Cache="$home"
    -o APT::Sandbox::User="$(id -un)")
  apt-get "${apt[@]}" update
}
