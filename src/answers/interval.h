/*
 * interval.h
 *		The headline figures of one stretch of time.  Usable without a backend.
 */
#ifndef BD_INTERVAL_H
#define BD_INTERVAL_H

#include "datatype/timestamp.h"

#include "core/archive.h"
#include "core/headline.h"

typedef struct BdInterval
{
	TimestampTz start;
	TimestampTz end;	/* after "start" */
	BdHeadline figures; /* the counters are gains, not totals */
} BdInterval;

static inline uint64
bd_interval_ns(const BdInterval *interval)
{
	return (uint64) (interval->end - interval->start) * 1000;
}

/* Joins one or more intervals: sums of counters, peaks of gauges, the heaviest leaders. */
extern BdInterval bd_interval_join(const BdInterval *intervals, int count);

/*
 * Sums one kind of leader over the intervals.  Fills "leaders", which has room for "count",
 * heaviest first, and returns how many there are.  A weight is a lower bound: it leaves out the
 * intervals that another led.
 */
extern int bd_interval_leaders(const BdInterval *intervals, int count, BdLeaderKind kind,
							   BdLeader *leaders);

/* How many figures of each sort a saved file holds, which may be more or fewer than ours. */
typedef struct BdHeadlineShape
{
	uint32 counters;
	uint32 gauges;
	uint32 leaders;
} BdHeadlineShape;

extern BdHeadlineShape bd_archive_shape(BdArchive *archive);

/* Moves "saved" values for an array of "count".  What the file lacks becomes BD_UNKNOWN. */
extern void bd_archive_figures(BdArchive *archive, uint64 *values, uint32 count, uint32 saved);

extern void bd_archive_interval(BdArchive *archive, BdHeadlineShape shape, BdInterval *interval);

#endif /* BD_INTERVAL_H */
