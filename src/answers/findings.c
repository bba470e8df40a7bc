/*
 * findings.c
 *		What the rules share: a window's figures, the scale of severity, and words for numbers.
 */
#include "postgres.h"

#include <math.h>

#include "lib/stringinfo.h"

#include "answers/findings.h"
#include "core/clock.h"
#include "server/host.h"

/* Shares of session time. */
#define WARNING_SHARE 0.05
#define CRITICAL_SHARE 0.20

#define MIN_CRITICAL_NS 5e9

/* On average. */
#define MIN_WAITING_SESSIONS 0.25

/* The share of the cores' time from which they count as full. */
#define FULL_CORES 0.75

const char *const bd_finding_names[BD_FINDING_CODES] = {
	[BD_QUERY_FLOODS_POOL] = "query_floods_pool",
	[BD_POOL_TOO_SMALL] = "pool_too_small",
	[BD_SEQUENTIAL_SCANS] = "sequential_scans",
	[BD_RING_READS_FINDING] = "ring_reads",
	[BD_HOT_PAGE] = "hot_page",
	[BD_HOT_RELATION] = "hot_relation",
	[BD_CPU_SATURATED] = "cpu_saturated",
	[BD_BACKEND_WRITES_FINDING] = "backend_writes",
	[BD_LONG_SWEEPS] = "long_sweeps",
	[BD_PINS_EXHAUSTED] = "pins_exhausted",
	[BD_DROP_SCANS] = "drop_scans",
	[BD_DROP_FILE_WORK] = "drop_file_work",
	[BD_DROP_CHECKPOINT] = "drop_checkpoint",
	[BD_REPLAY_DROP_SCANS] = "replay_drop_scans",
	[BD_TEMP_TRUNCATION] = "temp_truncation",
};

static double
known(uint64 figure)
{
	return figure == BD_UNKNOWN ? 0 : (double) figure;
}

static void
add_demand(BdCase *c, const uint64 *gains, double capacity)
{
	double demand = known(gains[BD_RUNNING_NS]);

	if (demand >= FULL_CORES * capacity)
		demand += known(gains[BD_MAPPING_WAIT_NS]) + known(gains[BD_CONTENT_WAIT_NS]);
	c->demand_ns += demand;
	c->queued_ns += Max(demand - capacity, 0);
}

static void
sum_up(BdCase *c)
{
	const BdWindow *window = c->window;

	c->figures = bd_interval_join(window->intervals, window->count).figures;
	for (int i = 0; i < BD_COUNTERS; i++)
		c->counters[i] = known(c->figures.counters[i]);
	c->session_ns = c->counters[BD_ACTIVE_NS];

	for (int row = 0; row < window->count; row++)
	{
		const uint64 *gains = window->intervals[row].figures.counters;
		double length = (double) bd_interval_ns(&window->intervals[row]);
		double sampled = known(gains[BD_SAMPLED_NS]);

		for (int i = 0; i < BD_COUNTERS; i++)
			c->busy_ns[i] += known(gains[i]) > 0 ? length : 0;
		add_demand(c, gains, c->cores * Max(sampled, length));

		/* Exact waits go on without a sampler.  Set them against one session, not against none. */
		if (sampled < length / 2)
			c->session_ns += length - sampled;
	}
}

static int
worst_first(const void *left, const void *right)
{
	const BdFinding *a = left;
	const BdFinding *b = right;

	if (a->severity != b->severity)
		return a->severity > b->severity ? -1 : 1;
	if (a->cost_ns != b->cost_ns)
		return a->cost_ns > b->cost_ns ? -1 : 1;
	return (int) a->code - (int) b->code;
}

/* The sampler asks every second, and the answer seldom changes. */
static double
core_count(void)
{
	static double cores;
	static uint64 stale_ns;

	if (bd_now_ns() >= stale_ns)
	{
		cores = bd_core_count();
		stale_ns = bd_now_ns() + 60 * BD_NS_PER_S;
	}
	return cores;
}

BdCase *
bd_judge(const BdWindow *window)
{
	BdCase *c = palloc0(sizeof(BdCase));

	c->window = window;
	c->cores = core_count();
	sum_up(c);
	bd_judge_reads(c);
	bd_judge_locks(c);
	bd_judge_sweep(c);
	bd_judge_drops(c);
	qsort(c->findings, c->count, sizeof(BdFinding), worst_first);
	return c;
}

BdSeverity
bd_severity(const BdCase *c, double cost_ns, BdCounter counter)
{
	if (cost_ns < BD_MIN_WARNING_NS || cost_ns < WARNING_SHARE * c->session_ns)
		return BD_INFO;

	/* One session cannot lose more than all of its time, so one slow job is never critical. */
	if (cost_ns < MIN_CRITICAL_NS || cost_ns < CRITICAL_SHARE * c->session_ns ||
		cost_ns <= c->busy_ns[counter])
		return BD_WARNING;
	return BD_CRITICAL;
}

BdSeverity
bd_wait_severity(const BdCase *c, double wait_ns, BdCounter counter)
{
	if (wait_ns < MIN_WAITING_SESSIONS * c->busy_ns[counter])
		return BD_INFO;
	return bd_severity(c, wait_ns, counter);
}

BdFinding *
bd_add_finding(BdCase *c, BdFindingCode code, BdSeverity severity, double cost_ns)
{
	if (c->count == lengthof(c->findings))
		elog(ERROR, "too many findings");
	c->findings[c->count] = (BdFinding){.code = code, .severity = severity, .cost_ns = cost_ns};
	return &c->findings[c->count++];
}

double
bd_leader_share(const BdCase *c, BdLeaderKind kind, double total)
{
	return Min(bd_ratio((double) c->figures.leaders[kind].weight, total), 1);
}

char *
bd_duration(double ns)
{
	if (ns > 0 && ns < 1e6)
		return psprintf("%.0f us", ns / 1e3);
	if (ns < 1e9)
		return psprintf(ns > 0 && ns < 1e7 ? "%.1f ms" : "%.0f ms", ns / 1e6);
	if (ns < 1e11)
		return psprintf("%.1f s", ns / 1e9);
	return psprintf("%s s", bd_number(ns / 1e9));
}

char *
bd_cost(const BdCase *c, double ns)
{
	double percent = bd_percent(ns, Max(c->session_ns, ns));

	if (percent < 1)
		return psprintf("%s (under 1%% of session time)", bd_duration(ns));
	return psprintf("%s (%.0f%% of session time)", bd_duration(ns), percent);
}

char *
bd_number(double number)
{
	const char *digits = psprintf("%.0f", number);
	StringInfoData text;

	initStringInfo(&text);
	for (size_t left = strlen(digits); left > 0; left--)
	{
		appendStringInfoChar(&text, *digits++);
		if (left > 1 && left % 3 == 1)
			appendStringInfoChar(&text, ',');
	}
	return text.data;
}

/* Rounded up, and in a form that postgresql.conf accepts. */
char *
bd_size(double bytes)
{
	static const char *const units[] = {"kB", "MB", "GB", "TB"};
	double size = bytes / 1024;
	int unit = 0;

	while (unit < lengthof(units) - 1 &&
		   (size >= 10 * 1024 || (size >= 1024 && fmod(size, 1024) == 0)))
	{
		size /= 1024;
		unit++;
	}
	return psprintf("%.0f%s", ceil(size), units[unit]);
}
