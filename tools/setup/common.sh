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

# Prints the address of the Debian mirror that this machine uses.
debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
        awk -v release="$(debian_release)" '$1 == release && !found { print $2; found = 1 }'
}

# Runs apt-get, in the downloads folder, on the suite that has Mesa 25.0.7. It keeps its own lists,
# so the system's apt configuration and packages stay as they are.
private_apt() {
    local state=$deps/apt suite mirror
    local options=(-q -o "Dir::Etc::sourcelist=$state/sources.list" -o Dir::Etc::sourceparts=-
        -o "Dir::State::lists=$state/lists" -o "Dir::Cache=$state/cache"
        -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Debug::NoLocking=1)

    mkdir -p "$downloads" "$state/lists/partial" "$state/cache/archives/partial"
    if [ ! -e "$state/updated" ]; then
        suite=$(debian_release)
        [ "$suite" != bookworm ] || suite=bookworm-backports
        mirror=$(debian_mirror)
        [ -n "$mirror" ] || fail "apt's sources name no mirror for Debian $(debian_release)"
        printf '%s [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s %s main\n' \
            deb "$mirror" "$suite" deb-src "$mirror" "$suite" >"$state/sources.list"
        apt-get "${options[@]}" --error-on=any update >&2 || return
        touch "$state/updated"
    fi
    (cd "$downloads" && apt-get "${options[@]}" "$@" >&2)
}

# unpack_packages FOLDER PACKAGE...: unpacks Debian packages into FOLDER, without installing them.
unpack_packages() {
    local folder=$1 package file
    shift
    rm -rf "$folder.part"
    mkdir -p "$folder.part"
    for package; do
        compgen -G "$downloads/${package}_*.deb" >/dev/null || private_apt download "$package" ||
            fail "cannot download the Debian package $package" "Put its .deb in $downloads."
        file=$(printf '%s\n' "$downloads/${package}"_*.deb | sort -V | tail -n 1)
        dpkg-deb -x "$file" "$folder.part"
    done
    mv "$folder.part" "$folder"
}
