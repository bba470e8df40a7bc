# shellcheck shell=bash
# Runs statements on a primary, then their replay on a standby, and prints where the time went.
# As root with bpftrace, uprobes on the server's own functions check scan_time and method.

# shellcheck source=bench/lib/bench.sh
source "$(dirname "${BASH_SOURCE[0]}")/bench.sh"

read -ra POOLS <<<"${POOLS:-128MB 1GB 8GB}"
tracer=

# start_pair POOL: a primary and its standby.
start_pair() {
	cluster_create primary "shared_buffers = $1" "shared_preload_libraries = 'buffer_diag'" \
		'autovacuum = off' 'max_locks_per_transaction = 256' 'wal_keep_size = 1GB' \
		"fsync = ${FSYNC:-on}"
	rm -rf "$RUN/standby"
	cp -a "$RUN/primary" "$RUN/standby"
	cluster_start primary
	sql 'CREATE EXTENSION buffer_diag'
	cluster_adopt standby "primary_conninfo = 'host=$RUN port=$PGPORT user=postgres'"
	as_server_user touch "$RUN/standby/standby.signal"
	cluster_start standby
	cluster_use primary
}

stop_pair() {
	cluster_stop standby immediate
	cluster_stop primary immediate
}

on_standby() { (cluster_use standby && "$@"); }

# standby_reach receive|replay: waits until it has done that with all of the primary's WAL.
standby_reach() {
	local lsn
	lsn=$(sql "SELECT FROM pg_logical_emit_message(true, 'bench', '')" \
		'SELECT pg_current_wal_flush_lsn()' | tail -n 1)
	on_standby sql_until "SELECT pg_last_wal_$1_lsn() >= '$lsn'"
}

# The maps are keyed by whether the process is the standby's startup process.
start_tracer() {
	local postgres startup name probes=() lookups=
	if ((EUID != 0)) || ! command -v bpftrace >/dev/null || [[ ${UPROBES:-on} == off ]]; then
		return
	fi
	postgres=$(command -v postgres)
	startup=$(on_standby sql "SELECT pid FROM pg_stat_activity WHERE backend_type = 'startup'")
	for name in $(nm -D "$postgres" |
		grep -oE 'Drop(Database|Relation|RelationsAll|RelFileNode|RelFileNodesAll)Buffers$'); do
		probes+=("probe:$postgres:$name")
	done

	# Only the lookups' own function tells the method, and a stripped server does not name it.
	name=$(nm "$postgres" 2>/dev/null | grep -oE 'FindAndDrop[A-Za-z]+Buffers$') &&
		lookups="uprobe:$postgres:$name { @looked[pid] = 1; }"
	local IFS=,
	bpftrace -e "
		BEGIN { printf(\"ready ${lookups:+with methods}\n\"); }
		${probes[*]/#/u} { @looked[pid] = 0; @start[pid] = nsecs; }
		$lookups
		${probes[*]/#/uret} /@start[pid]/ {
			@ns[pid == $startup] = sum(nsecs - @start[pid]);
			@scans[pid == $startup] = sum(1 - @looked[pid]);
		}" >"$RUN/uprobes" 2>"$RUN/uprobes.log" &
	tracer=$!
	await_bpftrace "$tracer" "$RUN/uprobes" "$RUN/uprobes.log"
}

stop_tracer() {
	[[ -z $tracer ]] || stop_bpftrace "$tracer"
}

# traced MAP KEY: a figure of the tracer, or NULL.
traced() {
	local value=
	if [[ -n $tracer ]] && { [[ $1 == ns ]] || grep -q 'with methods' "$RUN/uprobes"; }; then
		value=$(sed -n "s/^@$1\[$2\]: //p" "$RUN/uprobes")
	fi
	echo "${value:-NULL}"
}

ROW='%-6s %-8s %5s %-10s %8s %9s %6s %8s %6s %10s %6s %8s  %s'

print_heading() {
	# shellcheck disable=SC2059
	printf "$ROW\n" pool side calls method elapsed statement WAL scan file checkpoint other uprobes \
		'full scans (by uprobes)'
}

# print_side POOL SIDE KEY ELAPSED_SECONDS.  DROP DATABASE's statement holds its removal.
print_side() {
	sql "SELECT format('$ROW', '$1', '$2', calls, method, round($4 * 1000), round(statement),
			round(wal), scan::numeric(12, 1), round(file), round(checkpoint),
			round($4 * 1000 - coalesce(statement, 0) - coalesce(wal, 0) - total),
			round($(traced ns "$3") / 1e6, 1), scans || coalesce(' (' || $(traced scans "$3") || ')', ''))
		FROM (
			SELECT sum(calls) AS calls, string_agg(DISTINCT method, '+') AS method,
				sum(statement_time - total_time * (operation = 'drop_database')::int) AS statement,
				sum(wal_time) AS wal, sum(scan_time) AS scan, sum(file_time) AS file,
				sum(checkpoint_time) AS checkpoint, sum(total_time) AS total, sum(full_scans) AS scans
			FROM buffer_diag.drop_stats) AS sums"
}

# experiment POOL: the statements come on standard input.  Times are printed in milliseconds.
experiment() {
	local statements start primary_seconds standby_seconds
	statements=$(cat)
	standby_reach replay
	on_standby sql 'SELECT pg_wal_replay_pause()' 'SELECT buffer_diag.reset()' >/dev/null
	sql 'SELECT buffer_diag.reset()' >/dev/null
	start_tracer

	start=$EPOCHREALTIME
	psql -Xq -v ON_ERROR_STOP=1 <<<"$statements"
	primary_seconds=$(calc "$EPOCHREALTIME - $start")
	standby_reach receive

	# Polling would blur so short a time, so it ends with the last event.
	start=$(on_standby sql 'SELECT clock_timestamp() FROM pg_wal_replay_resume()')
	sleep 0.5
	standby_reach replay
	standby_seconds=$(on_standby sql \
		"SELECT extract(epoch FROM max(at) - '$start') FROM buffer_diag.drops")

	stop_tracer
	print_side "$1" primary 0 "$primary_seconds"
	on_standby print_side "$1" standby 1 "$standby_seconds"
}
