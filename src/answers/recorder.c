/*
 * recorder.c
 *		The module that closes an interval every second, and hands out windows of the history.
 *
 * An interval is the difference between the other modules' totals and those at the last close, so
 * neither a reset nor a close may come between reading the one and the other.  So the core's
 * reset_lock guards the whole area, in place of the module's own lock.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "answers/history.h"
#include "answers/logging.h"
#include "answers/recorder.h"
#include "answers/scans.h"
#include "core/segment.h"

typedef struct Area
{
	TimestampTz opened;			/* when the open interval began */
	uint64 totals[BD_COUNTERS]; /* the counters at that moment */
	uint64 resets;
	BdHistory history;
} Area;

static Area *area;

static void
start_afresh(Area *fresh)
{
	fresh->opened = GetCurrentTimestamp();
	memset(fresh->totals, 0, sizeof(fresh->totals));
	fresh->resets++;
	bd_history_clear(&fresh->history);
}

/* The caller holds the lock, exclusively if it closes. */
static BdInterval
open_interval(bool close)
{
	BdInterval interval = {.start = area->opened};
	uint64 *counters = interval.figures.counters;

	bd_headline(&interval.figures, close);
	interval.end = GetCurrentTimestamp();

	/* The clock was set back, or has not ticked. */
	if (interval.start >= interval.end)
		interval.start = interval.end - (close ? USECS_PER_SEC : 1);
	if (close)
		area->opened = interval.end;

	for (int i = 0; i < BD_COUNTERS; i++)
	{
		uint64 total = counters[i];

		if (total == BD_UNKNOWN)
			continue;
		counters[i] = total - Min(total, area->totals[i]);
		if (close)
			area->totals[i] = total;
	}
	return interval;
}

BdWindow
bd_read_window(TimestampTz since, TimestampTz until, bool open_too)
{
	BdWindow window;

	LWLockAcquire(&bd_control->reset_lock, LW_SHARED);
	window.count = bd_history_read(&area->history, since, until, NULL);
	window.intervals = palloc((window.count + 1) * sizeof(BdInterval));
	bd_history_read(&area->history, since, until, window.intervals);
	if (open_too && until > area->opened && since < Min(until, GetCurrentTimestamp() + 1))
		window.intervals[window.count++] = open_interval(false);
	if (!bd_history_start(&area->history, &window.history_start, &window.detail_start))
		window.history_start = window.detail_start = area->opened;
	LWLockRelease(&bd_control->reset_lock);
	return window;
}

void
bd_record_interval(const BdInterval *interval)
{
	bd_segment_attach();
	LWLockAcquire(&bd_control->reset_lock, LW_EXCLUSIVE);
	bd_history_append(&area->history, interval);
	LWLockRelease(&bd_control->reset_lock);
}

static void
close_interval(const BdScanGains *scans)
{
	BdInterval interval;

	LWLockAcquire(&bd_control->reset_lock, LW_EXCLUSIVE);
	interval = open_interval(true);
	bd_scans_publish(scans, &interval.figures);
	bd_history_append(&area->history, &interval);
	LWLockRelease(&bd_control->reset_lock);
}

static pg_attribute_hot void
sample(const BdTick *tick)
{
	static uint64 resets_seen;
	static int64 open_second;
	static uint64 next_second_ns;
	TimestampTz now;
	int64 second;

	/* Without the lock: a stale value puts this off by one round. */
	uint64 resets = ((volatile Area *) area)->resets;

	if (resets == resets_seen && tick->now_ns < next_second_ns)
		return;
	now = GetCurrentTimestamp();
	second = now / USECS_PER_SEC;
	next_second_ns = tick->now_ns + (uint64) ((second + 1) * USECS_PER_SEC - now) * 1000;

	/* Scans from before a reset, or before this sampler, belong to no interval. */
	if (resets != resets_seen)
	{
		resets_seen = resets;
		bd_scans_forget();
		(void) bd_scan_gains();
	}
	else if (second != open_second)
	{
		BdScanGains scans = bd_scan_gains();

		close_interval(&scans);
		bd_log_findings();
	}
	open_second = second;
}

static Size
shared_size(void)
{
	return sizeof(Area);
}

static void
shared_init(void *fresh)
{
	start_afresh(fresh);
}

static void
attach(void *shared, LWLock *lock)
{
	area = shared;
}

static void
reset(void)
{
	start_afresh(area);
}

/* What followed the last close is in the restored totals, and so in the first new interval. */
static void
archive(BdArchive *file)
{
	BdHeadlineShape shape = bd_archive_shape(file);

	bd_archive_figures(file, area->totals, BD_COUNTERS, shape.counters);
	bd_history_archive(&area->history, file, shape);
}

const BdModule bd_answers_module = {
	.name = "answers",
	.load = bd_define_log_findings,
	.shared_size = shared_size,
	.shared_init = shared_init,
	.attach = attach,
	.reset = reset,
	.sample = sample,
	.archive = archive,
};
