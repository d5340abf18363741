# shellcheck shell=bash
# Sourced by the other scripts. Installs Node 24, the lab's programs and the npm packages on first
# use, and again when their lists change. Everything stays inside the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tools="$PWD/.tools"

if ! cmp -s infra/lab/programs.txt "$tools/programs.txt"; then
  installer=$(type -P micromamba || type -P mamba || type -P conda || echo "${MAMBA_EXE:-${CONDA_EXE:-}}")
  if [ -z "$installer" ]; then
    echo "The lab's programs are installed with micromamba, mamba or conda, and none of them is on PATH." >&2
    echo "Install one (https://mamba.readthedocs.io) and run this again." >&2
    exit 1
  fi
  echo "Installing Node 24 and the lab's programs into .tools ..." >&2
  rm -rf "$tools"
  "$installer" create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
    --file infra/lab/programs.txt >&2
  cp infra/lab/programs.txt "$tools/programs.txt"
fi
export PATH="$tools/bin:$PATH"

# conda-forge has no promtool, so it is unpacked from Debian's package. This needs no root.
install_promtool() (
  scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT && cd "$scratch" && mkdir partial || exit
  apt=(apt-get -qq -o Dir::State::Lists="$scratch" -o Dir::Cache="$scratch" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update &&
    { "${apt[@]}" download promtool 2>/dev/null || "${apt[@]}" download prometheus; } &&
    dpkg-deb --extract ./*.deb . && cp usr/bin/promtool "$tools/bin/"
)
if ! type -P promtool >/dev/null && type -P apt-get >/dev/null; then
  echo "Installing promtool into .tools ..." >&2
  { install_promtool || echo "promtool could not be installed."; } >&2 &
fi

if ! cmp -s package-lock.json node_modules/.installed-lock.json; then
  echo "Installing npm packages ..." >&2
  npm ci --loglevel=error --no-audit --no-fund >&2
  cp package-lock.json node_modules/.installed-lock.json
fi
wait
