# shellcheck shell=bash
# What the other scripts share: installing what is missing, finding a server and building the module.
# Sourcing it moves to the top of the repository.

script=$(realpath "$0")
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

say() { printf 'rankboard: %s\n' "$*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

# Prints the comment that opens the running script, and exits.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$script"
    exit
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_missing WHAT APT_PACKAGE DNF_PACKAGE PACMAN_PACKAGE
install_missing() {
    if have apt-get; then
        say "$1 is missing; installing $2 with apt-get"
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$2"
    elif have dnf; then
        say "$1 is missing; installing $3 with dnf"
        as_root dnf install -y "$3"
    elif have pacman; then
        say "$1 is missing; installing $4 with pacman"
        as_root pacman -S --needed --noconfirm "$4"
    else
        die "$1 is missing; install it and run this again"
    fi >&2
}

have_libclang() {
    local library
    for library in /usr/lib{,64,/llvm*/lib}/libclang.so; do
        [[ -e $library ]] && return
    done
    [[ -n ${LIBCLANG_PATH:-} ]]
}

# The bindings to the module API are generated and compiled during the build.
need_build_tools() {
    have cargo || die "cargo is missing; install Rust and run this again"
    have cc || install_missing "a C compiler" build-essential gcc gcc
    have_libclang || install_missing libclang libclang-dev clang-devel clang
}

# Builds the module and exports its path as RANKBOARD_MODULE, unless that names one already.
need_module() {
    if [[ -z ${RANKBOARD_MODULE:-} ]]; then
        need_build_tools
        cargo build --release --locked
        RANKBOARD_MODULE=${CARGO_TARGET_DIR:-target}/release/librankboard.so
    fi
    RANKBOARD_MODULE=$(realpath "$RANKBOARD_MODULE")
    export RANKBOARD_MODULE
}

# Builds the last release from this repository's history, once, and exports its path as
# RANKBOARD_RELEASED_MODULE, unless that names one already. Its package is renamed so that it can share the
# compiled dependencies without replacing the present module, and has the tests' profile, as LTO is slow.
need_released_module() {
    local commit=a48c95b target source
    target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
    source=$target/released/$commit
    if [[ -z ${RANKBOARD_RELEASED_MODULE:-} && ! -e $source.so ]]; then
        [[ $(git rev-parse --is-shallow-repository) == false ]] || git fetch --quiet --unshallow
        say "building the released module from commit $commit"
        mkdir -p "$source"
        git archive "$commit" | tar -x -C "$source"
        sed -i 's/^name = "rankboard"$/name = "released"/' "$source"/Cargo.{toml,lock}
        printf '\n[workspace]\n' >>"$source/Cargo.toml"
        cargo build --manifest-path "$source/Cargo.toml" --target-dir "$target"
        cp "$target/debug/libreleased.so" "$source.so"
        rm -r "$source"
    fi
    RANKBOARD_RELEASED_MODULE=$(realpath "${RANKBOARD_RELEASED_MODULE:-$source.so}")
    export RANKBOARD_RELEASED_MODULE
}

# need_venv NAME PINS: a Python environment in .tools/NAME with the packages that the text PINS lists.
need_venv() {
    local venv=$PWD/.tools/$1
    [[ -e $venv/pins && $(<"$venv/pins") == "$2" ]] && return
    have python3 || install_missing Python python3 python3 python
    python3 -c 'import ensurepip' 2>/dev/null || install_missing "Python's venv" python3-venv python3 python
    say "installing Python packages into $venv"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r <(echo "$2") >&2
    echo "$2" >"$venv/pins"
}

# need_zigbuild TARGET: puts cargo-zigbuild on the PATH, with Zig, whose linker can aim at an older glibc or
# another processor. The makers of both publish them as Python packages.
need_zigbuild() {
    if [[ ! -d $(rustc --print target-libdir --target "$1") ]]; then
        have rustup || die "Rust's standard library for $1 is missing; install it and run this again"
        rustup target add "$1" >&2
    fi
    need_venv zigbuild $'cargo-zigbuild==0.25.1\nziglang==0.17.1'
    PATH=$PWD/.tools/zigbuild/bin:$PATH
}

system_server() { command -v redis-server || command -v valkey-server; }

# Exports the system's server as RANKBOARD_SERVER, unless that names one already.
need_server() {
    if [[ -z ${RANKBOARD_SERVER:-} ]] && ! system_server >/dev/null; then
        install_missing "a server" redis-server valkey valkey
        if have apt-get && [[ -d /run/systemd/system ]]; then
            say "turning off the service that the package started, which would hold port 6379"
            as_root systemctl disable --now redis-server
        fi
    fi
    export RANKBOARD_SERVER=${RANKBOARD_SERVER:-$(system_server)}
    [[ $("$RANKBOARD_SERVER" --version) =~ v=([0-9]+) && ${BASH_REMATCH[1]} -ge 7 ]] ||
        die "$RANKBOARD_SERVER is not Redis 7.0 or later, or Valkey; set RANKBOARD_SERVER to one that is"
}

# conda_server NAME VERSION: prints the path of that server, which it installs under .servers/ once.
conda_server() {
    local prefix=$PWD/.servers/$1-$2
    if [[ ! -x $prefix/bin/$1-server ]]; then
        have micromamba || die "$1 $2 comes from conda-forge; install micromamba and run this again"
        say "installing $1 $2 from conda-forge into $prefix"
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
            "$1-server=$2" >&2 || die "could not install $1 $2"
    fi
    echo "$prefix/bin/$1-server"
}

have_libfaketime() {
    compgen -G '/usr/lib/*/faketime/libfaketimeMT.so.1' >/dev/null ||
        [[ -e /usr/lib/faketime/libfaketimeMT.so.1 || -e /usr/lib64/faketime/libfaketimeMT.so.1 ]] ||
        [[ -e /usr/lib64/libfaketimeMT.so.1 ]]
}

# What tests/support runs: libfaketime moves a server's wall clock, and openssl makes certificates.
need_test_tools() {
    have_libfaketime || install_missing libfaketime libfaketime libfaketime libfaketime
    have openssl || install_missing OpenSSL openssl openssl openssl
}
