# Unpacks packages of another Debian suite into a folder of their own. Set `suite`, `home` and `root` before sourcing
# this, and `architecture` for another than amd64.

architecture=${architecture:-amd64}
apt_options=(-o "Dir::Etc::sourcelist=$home/sources.list" -o Dir::Etc::sourceparts=- -o "Dir::State::lists=$home/lists"
  -o "Dir::State::status=$home/status" -o "Dir::Cache=$home/cache" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1
  -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
# Runs a program with the suite's libraries.
in_suite=("$root/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" --library-path "$root/usr/lib/x86_64-linux-gnu")

read_lists() {
  [[ -f $home/has-lists ]] && return
  mkdir -p "$home"/{lists/partial,cache/archives/partial} "$root"
  : >"$home/status"
  # The system's own mirror has the other suites too.
  local mirror
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $(. /etc/os-release && echo "$VERSION_CODENAME")" | sed -n 1p)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$home/sources.list"
  apt-get "${apt_options[@]}" -qq --error-on=any update >&2 || exit 1
  touch "$home/has-lists"
}

# newest_package PATTERN
newest_package() {
  read_lists
  apt-cache "${apt_options[@]}" search --names-only "$1" | cut -d ' ' -f 1 | sort -V | tail -n 1
}

# fetch_and_unpack NAME APT_ARGUMENTS...
fetch_and_unpack() {
  [[ -f $home/has-$1 ]] && return
  read_lists
  echo "Unpacking from Debian's $suite into $root: $1" >&2
  (cd "$home/cache/archives" && apt-get "${apt_options[@]}" -qq "${@:2}" >/dev/null) || exit 1
  printf '%s\n' "$home"/cache/archives/*.deb | xargs -d '\n' -P "$(nproc)" -I '{}' dpkg-deb --extract '{}' "$root" || exit 1
  rm "$home"/cache/archives/*.deb
  touch "$home/has-$1"
}

# With all that they depend on, and without.
unpack() { fetch_and_unpack "$1" install --yes --download-only --no-install-recommends "$@"; }
unpack_alone() { fetch_and_unpack "$1" download "$1"; }
