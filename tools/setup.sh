# Finds or installs what building and testing need. Source it; each `need_` does nothing the second
# time. What it installs goes into .tools and node_modules, apart from Chromium and Buildah.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/.tools
target=${CARGO_TARGET_DIR:-$root/target}

die() {
    echo "error: $*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

# from_conda FOLDER PACKAGE...
from_conda() {
    local folder=$tools/$1 conda
    shift
    [ "$(cat "$folder/.packages" 2>/dev/null)" = "$*" ] && return
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
        die "install micromamba, mamba or conda, which is needed to fetch: $*"
    rm -rf "$folder"
    "$conda" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
    echo "$*" >"$folder/.packages"
}

# KUBERNETES_VERSION asks for one release. Without it, whatever is at hand comes first.
need_kubernetes() {
    local version=${KUBERNETES_VERSION:-1.34.3} name missing=${KUBERNETES_VERSION:-}
    for name in etcd kube-apiserver kube-scheduler kube-controller-manager kubectl; do
        [ -x "${KUBEBUILDER_ASSETS:-/nonexistent}/$name" ] || has "$name" || missing=yes
    done
    if [ -n "$missing" ]; then
        from_conda "kubernetes-$version" etcd "kubernetes-server=$version" "kubernetes-client=$version"
        export KUBEBUILDER_ASSETS=$tools/kubernetes-$version/bin
    fi
}

# need_program NAME PACKAGE
need_program() {
    has "$1" && return
    from_conda "$1" "$2"
    PATH=$PATH:$tools/$1/bin
}

need_node_modules() {
    has npm || die "install Node.js 20 or later"
    cmp --silent "$root/package-lock.json" "$root/node_modules/.installed" && return
    (cd "$root" && npm ci --ignore-scripts --no-audit --no-fund --include=dev --no-global >&2)
    cp "$root/package-lock.json" "$root/node_modules/.installed"
}

need_python() {
    python_environment python "$root/tests/python/requirements.txt"
}

# python_environment FOLDER REQUIREMENTS
python_environment() {
    local folder=$tools/$1 requirements=$2
    if ! cmp --silent "$requirements" "$folder/.installed"; then
        python3 -m venv --clear "$folder" || die "install Python 3.11 or later, with venv"
        "$folder/bin/pip" install --quiet --disable-pip-version-check -r "$requirements"
        cp "$requirements" "$folder/.installed"
    fi
    export VIRTUAL_ENV=$folder PATH=$folder/bin:$PATH
}

# Sets `wasm_bin`, a folder to put first on PATH for a cargo that can build for wasm32.
need_wasm() {
    wasm_bin=$(dirname "$(command -v cargo)")
    [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ] && return
    [ ! -d "$tools/wasm-rust" ] && timeout 120 rustup target add wasm32-unknown-unknown 2>/dev/null && return
    # conda-forge has no wasm32 library for Rust 1.95.
    from_conda wasm-rust rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
    wasm_bin=$tools/wasm-rust/bin
}

wasm_cargo() {
    PATH=$wasm_bin:$PATH CARGO_TARGET_DIR=$target/wasm-build cargo "$@" --locked --target wasm32-unknown-unknown
}

# from_apt PACKAGE...
from_apt() {
    local sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# conda-forge's build has no promtool. Debian's is only unpacked, as installing it would start a server.
need_prometheus() {
    has prometheus && has promtool && return
    if [ ! -x "$tools/prometheus/usr/bin/promtool" ]; then
        has apt-get || die "install Prometheus 2.28 or later, with promtool"
        from_apt
        rm -rf "$tools/prometheus" && mkdir -p "$tools/prometheus"
        (cd "$tools/prometheus" && apt-get download -qq prometheus 2>/dev/null && dpkg --extract prometheus_*.deb .) ||
            die "apt-get cannot download prometheus; install it, with promtool"
        # Later releases of Debian have a package for each.
        [ -x "$tools/prometheus/usr/bin/promtool" ] ||
            (cd "$tools/prometheus" && apt-get download -qq promtool && dpkg --extract promtool_*.deb .)
    fi
    PATH=$tools/prometheus/usr/bin:$PATH
}

# CHROMIUM names another browser of that family.
need_chromium() {
    if ! has "${CHROMIUM:-chromium}"; then
        has apt-get || die "install Chromium, or name it in CHROMIUM"
        from_apt chromium fonts-dejavu-core
    fi
    CHROMIUM=$(command -v "${CHROMIUM:-chromium}")
    export CHROMIUM
}

need_buildah() {
    has buildah && return
    has apt-get || die "install Buildah 1.28 or later, which builds the image"
    from_apt buildah
}

# What tools/release needs, apart from the linker of an optimized build.
need_packaging_tools() {
    need_python
    need_node_modules
    need_chromium
    need_buildah
    need_program helm kubernetes-helm
}
