# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that qprof needs, for tools/quickstart, tests/run and .ci/run to source.

build_packages=(
    cmake
    gcc
    glslang-tools
    libarchive-dev
    libc6-dev
    libcapstone-dev
    libdebuginfod-dev
    libdw-dev
    libelf-dev
    libiberty-dev
    libisal-dev
    libjson-c-dev
    liblzma-dev
    libvulkan-dev
    libvulkan-volk-dev
    libxcb1-dev
    libzstd-dev
    ninja-build
    node-d3
    pkgconf
)

# For the 32-bit layer.
[[ $(uname -m) != x86_64 ]] || build_packages+=(gcc-multilib)

# To run the demo with no GPU and no display.
demo_packages=(
    mesa-vulkan-drivers
    xvfb
)

test_packages=(
    bash-completion
    binutils
    bubblewrap
    ca-certificates
    chromium
    chromium-driver
    clang
    debuginfod
    dpkg-dev
    file
    firefox-esr
    fish
    gcc-mingw-w64-x86-64-win32
    gfxreconstruct
    git
    jq
    libclang-rt-dev
    libcmocka-dev
    libdnnl-dev
    libgl1-mesa-dri
    librenderdoc
    libwayland-dev
    libxcb-present-dev
    linux-perf
    lld
    llvm
    locales
    mandoc
    mangoapp
    mangohud
    mesa-utils
    nodejs
    python3
    qemu-user
    python3-jsonschema
    vkbasalt
    vkd3d-demos
    vulkan-tools
    vulkan-validationlayers
    weston
    wine
    wine64
    xz-utils
    zsh
    zstd
)

lint_packages=(
    clang
    clang-format
    clang-tidy
    git
    shellcheck
)

apt_options=()

die() {
    echo "$0: $*" >&2
    exit 1
}

# Asks for root only if a package is missing.
install_packages() {
    local package missing=() as_root=()

    if ! command -v dpkg-query >/dev/null; then
        echo "$0: this is not Debian; assuming that you have the likes of: $*" >&2
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "$0: installing ${missing[*]}" >&2

    # One unreachable source fails the update, though Debian's own may have answered.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${apt_options[@]}" "${missing[@]}"
}

# build DIR [CMAKE-OPTION...], from the top of the source. A folder keeps the generator that it has.
build() {
    CMAKE_GENERATOR=Ninja cmake -S . -B "$@"
    cmake --build "$1" --parallel "$(nproc)"
}
