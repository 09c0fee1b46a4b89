#!/bin/sh
# Installs or upgrades skillfoundry on Linux and macOS. `sh install.sh --help` says how.
#
# The braces make the shell read to the end before it runs anything, so a script whose download
# was cut short does nothing.
{
set -eu

# The folder that holds the latest release. `.ci/package` fills it in, in the published copies.
ADDRESS=''

# Lies beside the binary and holds the address, for `skillfoundry self-update`.
ORIGIN=.skillfoundry-origin

usage() {
  cat <<'END'
Install or upgrade skillfoundry

Usage: sh install.sh [[--version] VERSION] [--add-to-path]

  VERSION        Such as 1.2.3 [default: SKILLFOUNDRY_VERSION, or the latest]
  --add-to-path  Put the folder on PATH, in your shell's start-up file

  SKILLFOUNDRY_INSTALL_DIR   Where the binary goes [default: where it is now, or ~/.local/bin]
  SKILLFOUNDRY_DOWNLOAD_URL  The URL or folder that holds the release

Run from a checkout with no download URL, this builds the binary with cargo.
END
}

# An address may hold a password.
say() { printf '%s\n' "$1" | sed 's|://[^/@ ]*@|://|g' >&2; }

fail() {
  say "error: $1"
  [ $# -lt 2 ] || say "hint: $2"
  exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

# The real path of a folder.
resolve() { (CDPATH='' cd -P -- "$1" 2>/dev/null && pwd); }

read_arguments() {
  version=${SKILLFOUNDRY_VERSION:-latest}
  add_to_path=false
  while [ $# -gt 0 ]; do
    case $1 in
      -h | --help) usage && exit ;;
      --add-to-path) add_to_path=true ;;
      --version) [ -n "${2:-}" ] || fail "\`--version\` needs a version after it" ;;
      -*) fail "there is no option \`$1\`" "usage: sh install.sh [VERSION] [--add-to-path]" ;;
      ?*) version=$1 ;;
    esac
    shift
  done
  version=${version#v}
  if [ "$version" != latest ] && ! expr "v$version" : 'v[0-9]*\.[0-9]*\.[0-9][0-9A-Za-z.+-]*$' >/dev/null; then
    fail "\`$version\` is not a version" "give one such as \`1.2.3\`, or \`latest\`"
  fi
}

# Sets `address`, or else `checkout`.
choose_source() {
  address=${SKILLFOUNDRY_DOWNLOAD_URL:-$ADDRESS}
  address=${address%/}
  [ ! -d "${address#file://}" ] || address=$(resolve "${address#file://}")
  case $address in
    '')
      # When piped, `$0` is the shell, and the working folder may be anyone's.
      checkout=$(resolve "$(dirname -- "$0")")
      if [ "${0##*/}" != install.sh ] || ! grep -qs '^name = "skillfoundry"' "$checkout/Cargo.toml"; then
        fail "this copy of the installer has no download address" \
          "set \`SKILLFOUNDRY_DOWNLOAD_URL\`, or run \`sh install.sh\` in a checkout"
      fi
      ;;
    *://*/releases) address=$address/latest/download ;;
    http://* | https://* | file://* | /*) ;;
    *) fail "\`$address\` is neither a URL nor a folder" "check \`SKILLFOUNDRY_DOWNLOAD_URL\`" ;;
  esac
}

choose_folder() {
  folder=${SKILLFOUNDRY_INSTALL_DIR:-}
  if [ -z "$folder" ]; then
    folder=$(command -v skillfoundry) && folder=${folder%/*} && [ -f "$folder/$ORIGIN" ] ||
      folder=\~/.local/bin
  fi
  case $folder in \~ | \~/*)
    [ -n "${HOME:-}" ] || fail "cannot find your home folder" "set \`HOME\` or \`SKILLFOUNDRY_INSTALL_DIR\`"
    folder=$HOME${folder#?}
    ;;
  esac
  case $folder in
    /*) ;;
    # A Windows path, as a runner gives it to Git Bash.
    [A-Za-z]:[/\\]*) ! has cygpath || folder=$(cygpath -u "$folder") ;;
    *) folder=$PWD/$folder ;;
  esac
  binary=${folder%/}/skillfoundry
  [ ! -d "$binary" ] || fail "\`$binary\` is a folder" "move it, or set \`SKILLFOUNDRY_INSTALL_DIR\`"

  # Beside the binary, so that the last step is a rename and a `noexec` /tmp does not matter.
  if ! mkdir -p "$folder" || ! stage=$(mktemp -d "$folder/.skillfoundry-new.XXXXXX"); then
    fail "cannot write to \`$folder\`" "set \`SKILLFOUNDRY_INSTALL_DIR\` to a folder of your own"
  fi
  trap 'rm -rf "$stage"' EXIT
  trap 'exit 1' HUP INT TERM
}

# Sets `name`, the archive's name without its ending.
choose_archive() {
  from_source="build it with \`sh install.sh\` in a checkout"
  case $(uname -s) in
    Linux) system=linux ;;
    Darwin) system=macos ;;
    MINGW* | MSYS* | CYGWIN*) fail "this script is for Linux and macOS" "on Windows, use \`install.ps1\`" ;;
    *) fail "there is no release for the system \`$(uname -s)\`" "$from_source" ;;
  esac
  case $(uname -m) in
    x86_64 | amd64) processor=x86_64 ;;
    aarch64 | arm64) processor=aarch64 ;;
    *) fail "there is no release for the architecture \`$(uname -m)\`" "$from_source" ;;
  esac
  # Under Rosetta, `uname` names the emulated processor.
  if [ $system = macos ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then
    processor=aarch64
  fi
  name=skillfoundry-$system-$processor
}

# Copies one file of the release into the stage.
fetch() {
  if [ "${release#/}" != "$release" ]; then
    cp "$release/$1" "$stage/$1"
  elif has curl; then
    curl --fail --silent --show-error --location --globoff --proto-redir "=https,${release%%:*}" \
      --connect-timeout 30 --speed-time 60 --output "$stage/$1" "$release/$1"
  elif has wget; then
    # No `-T`: some builds of BusyBox crash on it.
    wget -q -t 1 -O "$stage/$1" "$release/$1"
  else
    fail "cannot download without \`curl\` or \`wget\`" "install one of them"
  fi || fail "cannot download \`$release/$1\`" "check the address, the version and your connection, then try again"
}

sha256() {
  if has sha256sum; then
    sha256sum
  elif has shasum; then
    shasum -a 256
  elif has openssl; then
    openssl dgst -sha256 -r
  else
    fail "cannot verify the download without \`sha256sum\`, \`shasum\` or \`openssl\`" "install one of them"
  fi
}

# Sets `new`, the binary in the stage.
download() {
  choose_archive
  release=$address
  case $version:$address in
    latest:*) ;;
    */latest/download) release=${address%/latest/download}/download/v$version ;;
  esac
  archive=$name.tar.gz
  say "Downloading $release/$archive"
  fetch "$archive.sha256"
  fetch "$archive"
  expected=$(head -c 64 "$stage/$archive.sha256" | LC_ALL=C tr A-F a-f)
  actual=$(sha256 <"$stage/$archive")
  if [ "${actual%% *}" != "$expected" ]; then
    fail "\`$archive\` does not match its SHA-256 checksum" \
      "the download is damaged or was altered; nothing was installed, so try again"
  fi
  new=$stage/$name/skillfoundry
  # `-o` keeps root from handing the file to whoever built the archive.
  tar -xzo -f "$stage/$archive" -C "$stage" "$name/skillfoundry" || fail "cannot unpack \`$archive\`"
}

# Sets `new`, the binary in the stage.
build() {
  has cargo || fail "there is no download address, and no \`cargo\` to build with" \
    "install Rust, or set \`SKILLFOUNDRY_DOWNLOAD_URL\`"
  say "Building $checkout with cargo"
  # With the stage on PATH, cargo does not advise putting it there.
  # In the working folder, it would obey another project's `rust-toolchain.toml` and `.cargo`.
  (cd "$checkout" && PATH=$PATH:$stage/bin cargo install --locked --path "$checkout" --root "$stage") ||
    fail "cannot build \`$checkout\`"
  new=$stage/bin/skillfoundry
}

put_in_place() {
  chmod 755 "$new"
  found=$("$new" --version </dev/null) ||
    fail "the new binary does not run on this machine" "nothing was installed"
  if [ "$version" != latest ] && [ "$found" != "skillfoundry $version" ]; then
    fail "\`${address:-$checkout}\` holds $found, not $version" "name that version or none, or use another address"
  fi
  if cmp -s "$new" "$binary" && [ -x "$binary" ]; then
    say "$found is already installed at $binary"
  else
    mv -f "$new" "$binary" || fail "cannot replace \`$binary\`"
    say "Installed $found at $binary"
  fi
  if [ -n "$address" ]; then
    (umask 077 && printf '%s\n' "$address" >"$stage/$ORIGIN")
    mv -f "$stage/$ORIGIN" "$folder/$ORIGIN"
  else
    rm -f "$folder/$ORIGIN"
  fi
}

# Sets `profile`, the start-up file of the user's shell, and `line`, which extends PATH there.
choose_profile() {
  home=${HOME:-\~}
  line="export PATH='$(printf '%s\n' "$folder" | sed "s/'/'\\\\''/g")':\"\$PATH\""
  case ${SHELL:-}:$(uname -s) in
    */zsh:*) profile=${ZDOTDIR:-$home}/.zshrc ;;
    */fish:*)
      profile=${XDG_CONFIG_HOME:-$home/.config}/fish/conf.d/skillfoundry.fish
      line="fish_add_path --path '$(printf '%s\n' "$folder" | sed "s/['\\\\]/\\\\&/g")'"
      ;;
    */bash:Linux) profile=$home/.bashrc ;;
    */bash:*)
      # A login shell reads only the first of these that exists.
      for profile in "$home/.bash_profile" "$home/.bash_login" "$home/.profile"; do
        [ ! -f "$profile" ] || break
      done
      ;;
    *) profile=$home/.profile ;;
  esac
}

see_to_path() {
  first=$(command -v skillfoundry) || first=''
  if [ -n "$first" ]; then
    [ "$(resolve "${first%/*}")" != "$(resolve "$folder")" ] || return 0
    say "warning: \`skillfoundry\` still runs \`$first\`, which comes first on your PATH"
  fi
  case $folder in *:*)
    say "warning: a folder with \`:\` in its name cannot be on PATH"
    return 0
    ;;
  esac
  choose_profile
  if grep -qsxF -e "$line" "$profile"; then
    say "Open a new terminal to run \`skillfoundry\`"
  elif $add_to_path; then
    { [ -n "${HOME:-}" ] && mkdir -p "${profile%/*}" && printf '\n%s\n' "$line" >>"$profile"; } ||
      fail "cannot add \`$folder\` to PATH in \`$profile\`" "add this line yourself: $line"
    say "Added $folder to PATH in $profile; open a new terminal to run \`skillfoundry\`"
  else
    say "hint: to put it on your PATH, install again with \`--add-to-path\`, or add this line to $profile:"
    say "  $line"
  fi
}

read_arguments "$@"
choose_source
choose_folder
if [ -n "$address" ]; then download; else build; fi
put_in_place
see_to_path
}
