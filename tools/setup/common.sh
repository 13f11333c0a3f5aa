# shellcheck shell=bash
# What the set-up scripts share: places, messages, and a private view of Debian's archive.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
deps=$root/build/deps
downloads=${QUINCE_DOWNLOADS:-${XDG_CACHE_HOME:-$HOME/.cache}/quince/downloads}

step() { printf '==> %s\n' "$*" >&2; }

fail() {
    printf 'error: %s\n' "$1" >&2
    shift
    [ $# -eq 0 ] || printf '       %s\n' "$@" >&2
    exit 1
}

# Prints the release's code name on Debian, and nothing elsewhere.
debian_release() {
    # shellcheck source=/dev/null
    (. /etc/os-release && [ "$ID" = debian ] && echo "${VERSION_CODENAME:-sid}") 2>/dev/null || true
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        fail "this step needs root, and there is no sudo" "As root, run: $*"
    fi
}

# Prints the address of the Debian mirror that this machine uses. Sources may give a release by its
# state, such as `testing`, and not by its name.
debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
        awk -v release="^($(debian_release)|(old|un)?stable|testing|sid)$" \
            '$1 ~ release && !found { print $2; found = 1 }'
}

# Debian 13 keeps Mesa 25.0.7, and tools that are new enough to build it, for its whole life.
# shellcheck disable=SC2034
lasting_suite=trixie

# private_apt SUITE get|cache ARGUMENT...: runs apt-get or apt-cache, in the downloads folder, on a
# suite of Debian's. It keeps its own lists and takes nothing for installed, so the system's apt
# configuration and packages stay as they are.
private_apt() {
    local suite=$1 type=deb mirror
    [ "$3" != source ] || type=deb-src
    local state=$deps/apt/$suite-$type
    local options=(-q -o "Dir::Etc::sourcelist=$state/sources.list" -o Dir::Etc::sourceparts=-
        -o "Dir::State::lists=$state/lists" -o "Dir::Cache=$state/cache"
        -o Dir::State::status=/dev/null -o "APT::Sandbox::User=$(id -un)"
        -o Acquire::Languages=none -o Debug::NoLocking=1)

    mkdir -p "$downloads" "$state/lists/partial" "$state/cache/archives/partial"
    # A list names only the packages of its day, and the mirror drops those that are replaced.
    if [ -z "$(find "$state" -maxdepth 1 -name updated -mtime -1)" ]; then
        mirror=$(debian_mirror)
        [ -n "$mirror" ] || fail "apt's sources name no mirror for Debian $(debian_release)"
        printf '%s [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s %s main\n' \
            "$type" "$mirror" "$suite" >"$state/sources.list"
        apt-get "${options[@]}" --error-on=any update >&2 || return
        touch "$state/updated"
    fi
    (cd "$downloads" && "apt-$2" "${options[@]}" "${@:3}")
}

# unpack_packages SUITE FOLDER PACKAGE...: unpacks Debian packages into FOLDER, without installing
# them. The suite `system` is whatever this machine's apt offers.
unpack_packages() {
    local suite=$1 folder=$2 kept=$downloads/$1 package
    shift 2
    rm -rf "$folder.part"
    mkdir -p "$folder.part" "$kept"
    for package; do
        compgen -G "$kept/${package}_*.deb" >/dev/null ||
            download_package "$suite" "$package" >&2 ||
            fail "cannot download the Debian package $package" "Put its .deb in $kept."
        dpkg-deb -x "$(printf '%s\n' "$kept/${package}"_*.deb | sort -V | tail -n 1)" "$folder.part"
    done
    mv "$folder.part" "$folder"
}

download_package() {
    if [ "$1" = system ]; then
        (cd "$downloads/$1" && apt-get -q -o "APT::Sandbox::User=$(id -un)" download "$2")
    else
        downloads=$downloads/$1 private_apt "$1" get download "$2"
    fi
}
