# Sourced by the other scripts. Each `need_*` function installs one thing if it is missing.
# Tools go in the user's cache folder, never in the checkout.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
cache=${XDG_CACHE_HOME:-$HOME/.cache}/quick-actions
export QUICK_ACTIONS_TOOLS=$cache/tools
export PATH=$QUICK_ACTIONS_TOOLS/bin:$PATH
target=${CARGO_TARGET_DIR:-$PWD/target}
export QUICK_ACTIONS_BIN=${QUICK_ACTIONS_BIN:-$target/release/quick-actions}

has() { command -v "$1" >/dev/null; }
step() { printf '\033[1m== %s\033[0m\n' "$*" >&2; }
fail() {
  echo "$*" >&2
  exit 1
}

has_wasm_target() { [[ -d $(rustc --print target-libdir --target wasm32-unknown-unknown 2>/dev/null) ]]; }

need_rust() {
  has cc || fail "A C compiler is missing. Install gcc or clang: SQLite is built from source."
  has_wasm_target && return
  step "Adding Rust's WebAssembly target"
  rustup target add wasm32-unknown-unknown ||
    fail "Rust's WebAssembly target is missing. Install rustup, then run: rustup target add wasm32-unknown-unknown"
}

need_linters() {
  { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 || rustup component add rustfmt clippy ||
    fail "rustfmt or clippy is missing. Install both for your Rust toolchain."
}

need_leptosfmt() {
  [[ $(leptosfmt --version 2>/dev/null) == "leptosfmt 0.1.33" ]] ||
    cargo install leptosfmt --version 0.1.33 --locked --debug --root "$QUICK_ACTIONS_TOOLS"
}

# try_package PROGRAM DEBIAN_PACKAGE
try_package() {
  has "$1" || [[ -x /usr/sbin/$1 ]] && return
  local sudo=()
  ((EUID == 0)) || sudo=(sudo -n)
  step "Installing $2"
  { has apt-get && "${sudo[@]}" apt-get update -qq && "${sudo[@]}" apt-get install -y -qq "$2"; } >/dev/null 2>&1
}

need_package() { try_package "$@" || fail "$1 is missing. Install the package $2, and run this again."; }

# What the tests of the environment and of the terminal run.
need_shells() {
  local program
  for program in tmux zsh fish direnv make git-lfs; do need_package "$program" "$program"; done
  need_package ssh-agent openssh-client
  has mise && return
  has micromamba || fail "mise is missing. Install it, and run this again."
  step "Installing mise"
  micromamba create -q -y -p "$QUICK_ACTIONS_TOOLS/mise" -c conda-forge mise=2026.4.3 >/dev/null
  mkdir -p "$QUICK_ACTIONS_TOOLS/bin"
  ln -sf ../mise/bin/mise "$QUICK_ACTIONS_TOOLS/bin/mise"
}

need_node_packages() {
  has npm || fail "Node.js is missing. Install version 26 or later, with npm."
  [[ end2end/node_modules/.package-lock.json -nt end2end/package-lock.json ]] || (cd end2end && npm ci --silent)
}

need_browser() {
  [[ -n ${CHROMIUM:-} ]] || has chromium-browser || has google-chrome || try_package chromium chromium ||
    (cd end2end && npx playwright install chromium) || fail "Chromium is missing. Install it, or set CHROMIUM to its path."
}

# need_npm_tool FOLDER PACKAGE...
need_npm_tool() {
  local folder=$QUICK_ACTIONS_TOOLS/$1
  [[ -f $folder/node_modules/.package-lock.json ]] && return
  step "Installing $1"
  mkdir -p "$folder"
  npm install --silent --prefix "$folder" --ignore-scripts "${@:2}"
}

# need_agents NAME...
need_agents() {
  local agent
  for agent; do
    case $agent in
      claude) need_npm_tool claude @agentclientprotocol/claude-agent-acp@0.119.2 ;;
      codex) need_npm_tool codex @agentclientprotocol/codex-acp@2.18.0 ;;
      gemini) need_npm_tool gemini @google/gemini-cli@0.72.0 ;;
      opencode) need_npm_tool opencode @opencode/cli@2.2.5 ;;
      pi) need_npm_tool pi @earendil-works/pi-coding-agent@1.12.0 pi-acp@0.0.34 ;;
      *) fail "There is no agent \"$agent\". Choose from claude, codex, gemini, opencode and pi." ;;
    esac
  done
}

# cargo-leptos, and the wasm-bindgen that it calls, which must be the lock file's version.
need_cargo_leptos() {
  local version
  version=$(cargo pkgid wasm-bindgen | sed 's/.*@//')
  has cargo-leptos || cargo install cargo-leptos --version 0.3.11 --locked \
    --features no_downloads --debug --root "$QUICK_ACTIONS_TOOLS"
  [[ $(wasm-bindgen --version 2>/dev/null) == "wasm-bindgen $version" ]] ||
    cargo install wasm-bindgen-cli --version "$version" --bin wasm-bindgen --locked --debug --root "$QUICK_ACTIONS_TOOLS"
}

build() {
  need_rust
  cargo build --release --locked
}
