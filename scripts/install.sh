# shellcheck shell=bash
# Functions that install what is missing, sourced from the repository's root by the other scripts.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

have() {
  command -v "$1" >/dev/null
}

install_packages() {
  if ! have apt-get; then
    echo "Install the equivalent of these Debian packages, then run this again: $*" >&2
    exit 1
  fi
  echo "Installing $*" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

need_rust() {
  have cc || install_packages build-essential
  PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
  if ! have cargo; then
    have curl || install_packages curl ca-certificates
    curl --proto '=https' --tlsv1.2 -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path
  fi
}

need_postgres() {
  # Debian keeps the server's binaries off the PATH.
  have initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || install_packages postgresql
}

need_node() {
  # Debian's own is too old.
  if ! have npm || (($(node -p 'parseInt(process.versions.node)') < 26)); then
    echo "Install Node.js 26 or later, with npm, then run this again: https://nodejs.org/en/download" >&2
    exit 1
  fi
}

# The programs with which the tests read the service's files and run the manual's examples.
need_readers() {
  have gdalinfo || install_packages gdal-bin
  have python3 || install_packages python3
  have Rscript || install_packages r-base-core
}

need_chromium() {
  have chromium || install_packages chromium fonts-dejavu-core
}

need_rust_linters() {
  cargo fmt --version &>/dev/null || rustup component add rustfmt
  cargo clippy --version &>/dev/null || rustup component add clippy
}

# Puts a virtual environment that holds the given requirements first on the PATH.
need_python() {
  local venv="$PWD/target/venv"
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check "$@"
  PATH="$venv/bin:$PATH"
}
