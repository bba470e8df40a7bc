/*
 * views.c
 *		The SQL functions that read a window: its intervals, its leaders and its findings.
 */
#include "postgres.h"

#include <math.h>

#include "utils/timestamp.h"

#include "answers/findings.h"
#include "core/clock.h"
#include "core/rows.h"
#include "core/sampler.h"
#include "core/segment.h"

PG_FUNCTION_INFO_V1(bd_sql_history);
PG_FUNCTION_INFO_V1(bd_sql_history_leaders);
PG_FUNCTION_INFO_V1(bd_sql_findings);

/* Enough for a table in a report. */
#define LEADERS_PER_KIND 10

static const char *
time_text(TimestampTz time)
{
	return pstrdup(timestamptz_to_str(time));
}

/* No rows would read as "all was well", so a window with nothing to judge is an error. */
static void
check_window(TimestampTz since, TimestampTz until, const BdWindow *window)
{
	TimestampTz now = GetCurrentTimestamp();

	if (since > now && since <= until)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the window is in the future"),
				errhint("The server's time is %s.", time_text(now)));
	if (since >= until)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the window is %s", since == until ? "empty" : "reversed"),
				errhint("\"since\" must be earlier than \"until\"."));
	if (window->count == 0 && until <= window->detail_start)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the window is older than the history"),
				errdetail("The history begins at %s.", time_text(window->detail_start)),
				errhint("It begins anew at a reset, and at a restart unless it was saved."));
	if (window->count == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the server was not running during the window"),
				errhint("buffer_diag.history shows the intervals that were recorded."));
	if (since != DT_NOBEGIN && since < window->intervals[0].start && since < window->detail_start)
		ereport(NOTICE, errmsg("the window starts before the history does"),
				errdetail("The figures are from %s on.", time_text(window->intervals[0].start)));
}

/* Reads the window that a function's first two arguments give.  NULL is no limit. */
static BdWindow
window_argument(FunctionCallInfo fcinfo, bool checked)
{
	TimestampTz since = PG_ARGISNULL(0) ? DT_NOBEGIN : PG_GETARG_TIMESTAMPTZ(0);
	TimestampTz until = PG_ARGISNULL(1) ? DT_NOEND : PG_GETARG_TIMESTAMPTZ(1);
	BdWindow window;

	bd_begin_read();
	window =
		bd_read_window(since, until, PG_NARGS() < 3 || (!PG_ARGISNULL(2) && PG_GETARG_BOOL(2)));
	if (checked)
		check_window(since, until, &window);
	return window;
}

static void
put_queryid(BdRows *rows, uint64 queryid)
{
	if (queryid != 0)
		bd_put_bigint(rows, (int64) queryid);
	else
		bd_put_null(rows);
}

static void
put_oid_or_null(BdRows *rows, Oid value, bool known)
{
	if (known)
		bd_put_oid(rows, value);
	else
		bd_put_null(rows);
}

static void
put_storage(BdRows *rows, const BdRelation *storage, bool has_database)
{
	put_oid_or_null(rows, storage->tablespace, OidIsValid(storage->tablespace));
	put_oid_or_null(rows, storage->database, has_database);
	put_oid_or_null(rows, storage->relfilenode, OidIsValid(storage->tablespace));
}

/* The leader in lock waits if there were any, else the one of the last kind. */
static const BdLeader *
top_leader(const BdHeadline *figures, BdLeaderKind mapping, BdLeaderKind content,
		   BdLeaderKind otherwise)
{
	const BdLeader *leaders = figures->leaders;
	BdLeaderKind waiter = leaders[mapping].weight >= leaders[content].weight ? mapping : content;

	return &leaders[leaders[waiter].weight > 0 ? waiter : otherwise];
}

static void
put_interval(BdRows *rows, const BdInterval *interval)
{
	/* In the order of read_history()'s columns.  A time per time is a number of processes. */
	static const struct
	{
		BdCounter counter;
		double unit_ns;
	} rates[] = {
		{BD_ACTIVE_NS, 1},		 {BD_RUNNING_NS, 1},	  {BD_MAPPING_WAIT_NS, 1},
		{BD_CONTENT_WAIT_NS, 1}, {BD_READ_WAIT_NS, 1},	  {BD_DROP_TOTAL_NS, 1},
		{BD_REPLAY_DROP_NS, 1},	 {BD_MAPPING_WAITS, 1e9}, {BD_CONTENT_WAITS, 1e9},
		{BD_READS, 1e9},		 {BD_RING_READS, 1e9},	  {BD_ALLOCATIONS, 1e9},
		{BD_FREELIST_HITS, 1e9}, {BD_TICKS, 1e9},		  {BD_BACKEND_WRITES, 1e9},
		{BD_DROPS, 1e9},		 {BD_REPLAY_DROPS, 1e9},
	};
	const BdHeadline *figures = &interval->figures;
	bool rings = figures->leaders[BD_TOP_RING_RELATION].weight >
				 figures->leaders[BD_TOP_LOAD_RELATION].weight;
	const BdLeader *relation = top_leader(figures, BD_TOP_MAPPING_RELATION, BD_TOP_CONTENT_RELATION,
										  rings ? BD_TOP_RING_RELATION : BD_TOP_LOAD_RELATION);
	double length = (double) bd_interval_ns(interval);

	bd_put_timestamp(rows, interval->end);
	bd_put_ms(rows, bd_interval_ns(interval));
	for (int i = 0; i < lengthof(rates); i++)
	{
		uint64 gain = figures->counters[rates[i].counter];

		bd_put_double(rows, gain == BD_UNKNOWN ? NAN : (double) gain * rates[i].unit_ns / length);
	}
	bd_put_count(rows, figures->gauges[BD_FREE_BUFFERS]);
	bd_put_count(rows, figures->gauges[BD_PINNED_BUFFERS]);
	put_queryid(rows,
				top_leader(figures, BD_TOP_MAPPING_QUERY, BD_TOP_CONTENT_QUERY, BD_TOP_ACTIVE_QUERY)
					->queryid);
	put_storage(rows, &relation->page.relation, relation->weight > 0);
	bd_end_row(rows);
}

Datum
bd_sql_history(PG_FUNCTION_ARGS)
{
	BdWindow window = window_argument(fcinfo, false);
	BdRows rows;

	bd_rows_begin(&rows, fcinfo);
	for (int i = 0; i < window.count; i++)
		put_interval(&rows, &window.intervals[i]);
	return (Datum) 0;
}

Datum
bd_sql_history_leaders(PG_FUNCTION_ARGS)
{
	static const struct
	{
		BdLeaderKind kind;
		const char *wait_event;
		const char *of;
	} kinds[] = {
		{BD_TOP_MAPPING_RELATION, "BufferMapping", "relation"},
		{BD_TOP_CONTENT_RELATION, "BufferContent", "relation"},
		{BD_TOP_MAPPING_PAGE, "BufferMapping", "page"},
		{BD_TOP_CONTENT_PAGE, "BufferContent", "page"},
		{BD_TOP_MAPPING_QUERY, "BufferMapping", "query"},
		{BD_TOP_CONTENT_QUERY, "BufferContent", "query"},
	};
	BdWindow window = window_argument(fcinfo, false);
	BdLeader *leaders = palloc(window.count * sizeof(BdLeader));
	BdRows rows;

	bd_rows_begin(&rows, fcinfo);
	for (int k = 0; k < lengthof(kinds); k++)
	{
		int count = bd_interval_leaders(window.intervals, window.count, kinds[k].kind, leaders);
		bool is_page = strcmp(kinds[k].of, "page") == 0;

		for (int i = 0; i < Min(count, LEADERS_PER_KIND); i++)
		{
			bd_put_text(&rows, kinds[k].of);
			bd_put_text(&rows, kinds[k].wait_event);
			put_storage(&rows, &leaders[i].page.relation, true);
			bd_put_count(&rows, is_page ? leaders[i].page.block : BD_UNKNOWN);
			put_queryid(&rows, leaders[i].queryid);
			bd_put_ms(&rows, leaders[i].weight);
			bd_end_row(&rows);
		}
	}
	return (Datum) 0;
}

static void
warn_if_unsampled(const BdWindow *window)
{
	const BdInterval *last = &window->intervals[window->count - 1];
	uint64 sampled = last->figures.counters[BD_SAMPLED_NS];

	if (bd_control->sampler_pid == 0 &&
		(sampled == BD_UNKNOWN || sampled < bd_interval_ns(last) / 2))
		ereport(NOTICE, errmsg("the sampler is not running, so findings may be missing"),
				errhint("buffer_diag.status says what to do."));
}

Datum
bd_sql_findings(PG_FUNCTION_ARGS)
{
	static const char *const severities[] = {
		[BD_INFO] = "info", [BD_WARNING] = "warning", [BD_CRITICAL] = "critical"};
	BdWindow window = window_argument(fcinfo, true);
	const BdCase *verdict = bd_judge(&window);
	BdRows rows;

	warn_if_unsampled(&window);
	bd_rows_begin(&rows, fcinfo);
	for (int i = 0; i < verdict->count; i++)
	{
		const BdFinding *finding = &verdict->findings[i];

		bd_put_text(&rows, severities[finding->severity]);
		bd_put_text(&rows, bd_finding_names[finding->code]);
		bd_put_text(&rows, finding->subject.name);
		put_queryid(&rows, finding->queryid);
		bd_put_text(&rows, finding->evidence);
		bd_put_text(&rows, finding->advice);
		bd_put_double(&rows, finding->cost_ns / (double) BD_NS_PER_MS);
		put_storage(&rows, &finding->subject.storage, finding->subject.label != NULL);
		bd_end_row(&rows);
	}
	return (Datum) 0;
}
