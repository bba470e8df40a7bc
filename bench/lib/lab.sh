# shellcheck shell=bash
# What the lab's benchmarks share: a server with room for workers, and Markdown output.

# shellcheck source=bench/lib/bench.sh
source "$(dirname "${BASH_SOURCE[0]}")/bench.sh"

: "${RUNS:=5}"

# usage ARGUMENT: prints the script's header, and fails unless help was asked for.
usage() {
	sed -n '2,/^[^#]/s/^# \?//p' "$0"
	[[ $1 == -h || $1 == --help ]] || die "unknown argument: $1"
	exit 0
}

# Starts a server that has the extension, no sampler, and median(figures, digits).
start_lab() {
	stage
	cluster_create lab 'max_worker_processes = 64' 'fsync = off' 'autovacuum = off'
	cluster_start lab
	sql 'CREATE EXTENSION buffer_diag' 'SELECT buffer_diag.stop()' \
		'CREATE FUNCTION median(figures float8[], digits int) RETURNS numeric RETURN (
			SELECT round(percentile_cont(0.5) WITHIN GROUP (ORDER BY figure)::numeric, digits)
			FROM unnest(figures) AS figure)' >/dev/null
	describe_machine
	echo
}

# markdown QUERY: prints its rows as a table.
markdown() {
	psql -XAq -v ON_ERROR_STOP=1 -P footer=off -F ' | ' -c "$1" |
		awk '{ print "| " $0 " |" } NR == 1 { gsub(/[^|]+/, "---"); print "|" $0 "|" } END { print "" }'
}
