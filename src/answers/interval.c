/*
 * interval.c
 *		Joins, saves and restores intervals.
 */
#include "postgres.h"

#include "answers/interval.h"

/* Sums stop here, so that they fit a bigint whatever a saved file held. */
#define MAX_FIGURE ((uint64) PG_INT64_MAX)

/* The year 2200, counted from the server's epoch.  Until then a duration's nanoseconds fit. */
#define LAST_TIME (200 * 365 * USECS_PER_DAY)

#define MAX_SAVED_FIGURES 1024

static uint64
add(uint64 a, uint64 b)
{
	if (a == BD_UNKNOWN || b == BD_UNKNOWN)
		return Min(a, b);
	return Min(a + b, MAX_FIGURE);
}

static uint64
peak(uint64 a, uint64 b)
{
	return a == BD_UNKNOWN || b == BD_UNKNOWN ? Min(a, b) : Max(a, b);
}

static int
by_identity(const void *left, const void *right)
{
	const BdLeader *a = left;
	const BdLeader *b = right;

	if (a->queryid != b->queryid)
		return a->queryid < b->queryid ? -1 : 1;
	return memcmp(&a->page, &b->page, sizeof(BdPage));
}

static int
heaviest_first(const void *left, const void *right)
{
	const BdLeader *a = left;
	const BdLeader *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return by_identity(a, b);
}

int
bd_interval_leaders(const BdInterval *intervals, int count, BdLeaderKind kind, BdLeader *leaders)
{
	/* Pins are a level.  Every other weight is a gain. */
	uint64 (*combine)(uint64, uint64) = kind == BD_TOP_PINNED_RELATION ? peak : add;
	int found = 0;
	int distinct = 0;

	for (int i = 0; i < count; i++)
	{
		if (intervals[i].figures.leaders[kind].weight > 0)
			leaders[found++] = intervals[i].figures.leaders[kind];
	}
	qsort(leaders, found, sizeof(BdLeader), by_identity);
	for (int i = 0; i < found; i++)
	{
		if (distinct > 0 && by_identity(&leaders[distinct - 1], &leaders[i]) == 0)
			leaders[distinct - 1].weight = combine(leaders[distinct - 1].weight, leaders[i].weight);
		else
			leaders[distinct++] = leaders[i];
	}
	qsort(leaders, distinct, sizeof(BdLeader), heaviest_first);
	return distinct;
}

BdInterval
bd_interval_join(const BdInterval *intervals, int count)
{
	BdInterval joined = intervals[0];
	BdHeadline *sum = &joined.figures;
	BdLeader *leaders = palloc(count * sizeof(BdLeader));

	for (const BdInterval *next = intervals + 1; next < intervals + count; next++)
	{
		joined.start = Min(joined.start, next->start);
		joined.end = Max(joined.end, next->end);
		for (int i = 0; i < BD_COUNTERS; i++)
			sum->counters[i] = add(sum->counters[i], next->figures.counters[i]);
		for (int i = 0; i < BD_GAUGES; i++)
			sum->gauges[i] = peak(sum->gauges[i], next->figures.gauges[i]);
	}
	for (int kind = 0; kind < BD_LEADERS; kind++)
	{
		if (bd_interval_leaders(intervals, count, kind, leaders) > 0)
			sum->leaders[kind] = leaders[0];
	}
	pfree(leaders);
	return joined;
}

BdHeadlineShape
bd_archive_shape(BdArchive *archive)
{
	BdHeadlineShape shape;

	shape.counters = bd_archive_bounded(archive, BD_COUNTERS, MAX_SAVED_FIGURES);
	shape.gauges = bd_archive_bounded(archive, BD_GAUGES, MAX_SAVED_FIGURES);
	shape.leaders = bd_archive_bounded(archive, BD_LEADERS, MAX_SAVED_FIGURES);
	return shape;
}

void
bd_archive_figures(BdArchive *archive, uint64 *values, uint32 count, uint32 saved)
{
	for (uint32 i = 0; i < saved; i++)
	{
		uint64 spare = 0;
		uint64 *value = i < count ? &values[i] : &spare;

		bd_archive_u64(archive, value);
		if (archive->restoring)
			bd_archive_check(archive, *value <= MAX_FIGURE || *value == BD_UNKNOWN);
	}
	for (uint32 i = saved; i < count; i++)
		values[i] = BD_UNKNOWN;
}

void
bd_archive_interval(BdArchive *archive, BdHeadlineShape shape, BdInterval *interval)
{
	BdHeadline *figures = &interval->figures;

	if (archive->restoring)
		memset(interval, 0, sizeof(*interval));
	bd_archive_i64(archive, &interval->start);
	bd_archive_i64(archive, &interval->end);
	bd_archive_figures(archive, figures->counters, BD_COUNTERS, shape.counters);
	bd_archive_figures(archive, figures->gauges, BD_GAUGES, shape.gauges);
	for (uint32 i = 0; i < shape.leaders; i++)
	{
		BdLeader spare = {0};
		BdLeader *leader = i < BD_LEADERS ? &figures->leaders[i] : &spare;

		/* Most intervals lack most leaders. */
		bd_archive_u64(archive, &leader->weight);
		if (leader->weight == 0)
			continue;
		bd_archive_check(archive, leader->weight <= MAX_FIGURE);
		bd_archive_u64(archive, &leader->queryid);
		bd_archive_page(archive, &leader->page);
	}
	if (archive->restoring)
		bd_archive_check(archive, 0 <= interval->start && interval->start < interval->end &&
									  interval->end <= LAST_TIME);
}
