# shellcheck shell=bash
# Throwaway clusters in the run folder, reached through a socket there.  Call stage first.

# shellcheck source=scripts/lib/stage.sh
source "$(dirname "${BASH_SOURCE[0]}")/stage.sh"

declare -A cluster_ports=()

# Sets TEMPLATE to a fresh data directory, which is faster to copy than to make again.
make_template() {
	TEMPLATE=$RUN/template
	[[ -d $TEMPLATE ]] ||
		as_server_user initdb -D "$TEMPLATE" -U postgres -A trust -E UTF8 --no-locale -N >/dev/null
}

# cluster_use NAME: points psql and pgbench at that cluster.
cluster_use() { export PGHOST=$RUN PGPORT=${cluster_ports[$1]} PGUSER=postgres PGDATABASE=postgres; }

# cluster_set NAME 'setting = value'...
cluster_set() { printf '%s\n' "${@:2}" >>"$RUN/$1/postgresql.conf"; }

# cluster_adopt NAME 'setting = value'...: gives the data directory $RUN/NAME a port of its own.
cluster_adopt() {
	: "${cluster_ports[$1]:=$((5432 + ${#cluster_ports[@]}))}"
	cluster_set "$1" "listen_addresses = ''" "unix_socket_directories = '$RUN'" \
		"port = ${cluster_ports[$1]}" "${@:2}"
}

# cluster_create NAME 'setting = value'...
cluster_create() {
	make_template
	rm -rf "${RUN:?}/$1"
	cp -a "$TEMPLATE" "$RUN/$1"
	cluster_adopt "$@"
}

# cluster_start NAME: starts it and uses it.
cluster_start() {
	if ! as_server_user pg_ctl start -s -w -t 300 -D "$RUN/$1" -l "$RUN/$1.log"; then
		tail -n 20 "$RUN/$1.log" >&2
		die "the cluster did not start"
	fi
	cluster_use "$1"
}

# cluster_stop NAME [MODE]
cluster_stop() { as_server_user pg_ctl stop -s -w -t 300 -m "${2:-fast}" -D "$RUN/$1"; }

# sql STATEMENT...: runs each, and prints bare values.
sql() {
	local statement arguments=()
	for statement; do arguments+=(-c "$statement"); done
	psql -XAtq -v ON_ERROR_STOP=1 "${arguments[@]}"
}

# sql_until QUERY: waits, for at most 5 minutes, until the query returns true.
sql_until() {
	local deadline=$((SECONDS + 300))
	until [[ $(sql "$1") == t ]]; do
		((SECONDS < deadline)) || die "still false after 5 minutes: $1"
		sleep 0.05
	done
}
