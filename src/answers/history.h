/*
 * history.h
 *		Intervals since the last reset, in fixed memory: the older, the coarser.
 *
 * A new interval joins the ring of seconds.  When a ring is full, its oldest minute, hour or day is
 * joined into one interval of the next ring, and the last ring's overflow into one that holds all
 * the rest.  So no two intervals overlap, and their sum is the total since the reset.
 *
 * Zeroed memory is an empty history.  It holds no pointers and does no locking.  Usable without a
 * backend.
 */
#ifndef BD_HISTORY_H
#define BD_HISTORY_H

#include "answers/interval.h"

/* What each ring always keeps, plus the rows that it gives up at once. */
#define BD_SECOND_ROWS (10 * 60 + 60)
#define BD_MINUTE_ROWS (24 * 60 + 60)
#define BD_HOUR_ROWS (7 * 24 + 24)
#define BD_HISTORY_ROWS (BD_SECOND_ROWS + BD_MINUTE_ROWS + BD_HOUR_ROWS + 1)

#define BD_RINGS 4

typedef struct BdHistory
{
	struct
	{
		uint32 oldest;
		uint32 count;
	} rings[BD_RINGS];
	BdInterval rows[BD_HISTORY_ROWS];
} BdHistory;

extern void bd_history_clear(BdHistory *history);
extern void bd_history_append(BdHistory *history, const BdInterval *interval);

/*
 * Copies the intervals that overlap a window, oldest first, unless "copy" is NULL, and counts them.
 * The one that holds all the rest has no detail, so it is taken only if the window covers it.
 */
extern int bd_history_read(const BdHistory *history, TimestampTz since, TimestampTz until,
						   BdInterval *copy);

/* When the history begins, and when its detail does.  Returns false if it is empty. */
extern bool bd_history_start(const BdHistory *history, TimestampTz *start, TimestampTz *detail);

extern void bd_history_archive(BdHistory *history, BdArchive *archive, BdHeadlineShape shape);

#endif /* BD_HISTORY_H */
