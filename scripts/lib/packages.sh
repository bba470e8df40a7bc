# shellcheck shell=bash
# Finds the programs that a script needs.  On Debian, installs the missing ones.

say() { printf '== %s\n' "$*" >&2; }

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

missing_packages=()
missing_things=()

# need WHAT DEBIAN_PACKAGE CHECK...: notes WHAT as missing unless the command CHECK succeeds.
need() {
	local what=$1 package=$2
	shift 2
	if ! "$@" >/dev/null 2>&1; then
		missing_things+=("$what")
		missing_packages+=("$package")
	fi
}

# need_program PROGRAM [DEBIAN_PACKAGE]
need_program() { need "$1" "${2:-$1}" command -v "$1"; }

# Runs as root.  The server's package would otherwise create and start a cluster.
apt_install() {
	local no_cluster=/etc/postgresql-common/createcluster.d/buffer_diag.conf status=0
	mkdir -p "${no_cluster%/*}"
	echo 'create_main_cluster = false' >"$no_cluster"
	apt-get update -qq &&
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" \
			>/dev/null || status=$?
	rm -f "$no_cluster"
	return "$status"
}

# Installs what the calls of need found missing, or names it and exits.
install_missing() {
	local things
	((${#missing_things[@]} > 0)) || return 0
	things=$(printf '%s, ' "${missing_things[@]}")
	things=${things%, }
	command -v apt-get >/dev/null || die "missing: $things"

	say "Missing: $things. Installing Debian packages: ${missing_packages[*]}"
	if ((EUID == 0)); then
		apt_install "${missing_packages[@]}"
	elif command -v sudo >/dev/null; then
		sudo bash -c "$(declare -f apt_install); apt_install \"\$@\"" apt_install \
			"${missing_packages[@]}"
	else
		false
	fi || die "could not install; as root, run: apt-get install ${missing_packages[*]}"
	missing_packages=()
	missing_things=()
}

# The major version that this Debian release ships.
debian_major() {
	local major
	major=$(apt-cache depends postgresql 2>/dev/null |
		sed -n 's/.*Depends: postgresql-\([0-9][0-9]*\)$/\1/p')
	if [[ -z $major && -r /etc/debian_version ]]; then
		case $(</etc/debian_version) in
			13*) major=17 ;;
		esac
	fi
	echo "${major:-15}"
}

has_server() { [[ -x $("$1" --bindir)/postgres ]]; }
has_server_headers() { [[ -f $("$1" --includedir-server)/postgres.h && -f $("$1" --pgxs) ]]; }

# Sets PG_CONFIG, unless the user has, and PG_MAJOR.  Needs a compiler too.
need_server() {
	local candidate
	need_program make
	need_program gcc
	need 'C library headers' libc6-dev test -f /usr/include/stdio.h
	if [[ -z ${PG_CONFIG:-} ]]; then
		for candidate in pg_config /usr/lib/postgresql/{18,17,16,15}/bin/pg_config; do
			if has_server "$candidate" 2>/dev/null; then
				PG_CONFIG=$("$candidate" --bindir)/pg_config
				break
			fi
		done
	elif ! "$PG_CONFIG" --version >/dev/null 2>&1; then
		die "PG_CONFIG is \"$PG_CONFIG\", which cannot be run"
	fi

	if [[ -n ${PG_CONFIG:-} ]]; then
		PG_CONFIG=$(realpath -s "$(command -v "$PG_CONFIG")")
		PG_MAJOR=$("$PG_CONFIG" --version | sed 's/^PostgreSQL \([0-9]*\).*/\1/')
	else
		PG_MAJOR=$(debian_major)
		PG_CONFIG=/usr/lib/postgresql/$PG_MAJOR/bin/pg_config
	fi
	[[ $PG_MAJOR =~ ^1[5-8]$ ]] || die "$PG_CONFIG is not of PostgreSQL 15 to 18; set PG_CONFIG"

	if [[ $PG_CONFIG == /usr/lib/postgresql/* || $PG_CONFIG == /usr/bin/* ]]; then
		need "the PostgreSQL $PG_MAJOR server" "postgresql-$PG_MAJOR" has_server "$PG_CONFIG"
		need "its headers and PGXS" "postgresql-server-dev-$PG_MAJOR" has_server_headers "$PG_CONFIG"
	else
		has_server "$PG_CONFIG" || die "missing: the server that $PG_CONFIG belongs to"
		has_server_headers "$PG_CONFIG" || die "missing: the server headers and PGXS of $PG_CONFIG"
	fi
	export PG_CONFIG PG_MAJOR
}
