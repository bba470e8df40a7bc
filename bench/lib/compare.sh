# shellcheck shell=bash
# For the benchmarks that use buffer_diag_bench.  Call stage first.

# shellcheck source=bench/lib/bench.sh
source "$(dirname "${BASH_SOURCE[0]}")/bench.sh"

# compare OPTION...: runs the staged command, which leaves its result in $RUN/result.csv too.
compare() { as_server_user buffer_diag_bench --work-dir "$RUN" --csv "$RUN/result.csv" "$@"; }

# result_column CONFIGURATION COLUMN: prints that field of the last result, a line for each cell.
result_column() {
	awk -F , -v configuration="$1" -v column="$2" '
		NR == 1 { for (i = 1; i <= NF; i++) position[$i] = i }
		$position["configuration"] == configuration { print $position[column] }' "$RUN/result.csv"
}

# Keeps this shell, and what it starts from now on, on the last CPU that it may use.
use_one_cpu() { taskset -pc "$(taskset -pc $$ | sed 's/.*[ ,-]//')" $$ >/dev/null; }
