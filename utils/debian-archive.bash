# shellcheck shell=bash
# For scripts that need Debian's files without installing them.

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

# make_sysroot ROOT ARCHITECTURE PACKAGE... unpacks those packages of the host's
# suite, with all that they need, unless ROOT is there. ROOT/contents lists the
# files of each.
make_sysroot() {
  local root=$1 home=$1.apt new=$1.partial package link
  [[ ! -d $root ]] || return 0
  rm -rf "$home" "$new"
  mkdir -p "$home"/{lists,archives}/partial "$new/contents"
  touch "$home/status"
  local apt=(apt-get -qq -o APT::Architecture="$2" -o APT::Architectures="$2"
    -o Dir::State="$home" -o Dir::State::status="$home/status"
    -o Dir::Cache="$home" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "${@:3}"
  for package in "$home"/archives/*.deb; do
    dpkg-deb --vextract "$package" "$new" \
      >"$new/contents/$(dpkg-deb --show --showformat "\${Package}_\${Version}" "$package")"
  done
  # Absolute paths would lead the linker to the host's files.
  find "$new" -name LLVMExports.cmake -type f -exec \
    sed -i -E "s|([\";])(/usr/lib/[[:alnum:]_]+-linux-gnu)|\1$root\2|g" {} +
  find "$new" -lname '/*' | while read -r link; do
    ln -sfnr "$new$(readlink "$link")" "$link"
  done
  mv "$new" "$root"
  rm -r "$home"
}
