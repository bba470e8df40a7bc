/*
 * history.c
 *		The rings of intervals.
 */
#include "postgres.h"

#include "answers/history.h"

#define REST (BD_RINGS - 1)

/* The most rows that one ring hands to the next at once. */
#define MAX_FOLDED 60

static const struct
{
	uint32 offset;
	uint32 capacity;
	int64 period; /* rows that start in the same one of these leave together */
} layout[BD_RINGS] = {
	{0, BD_SECOND_ROWS, USECS_PER_MINUTE},
	{BD_SECOND_ROWS, BD_MINUTE_ROWS, USECS_PER_HOUR},
	{BD_SECOND_ROWS + BD_MINUTE_ROWS, BD_HOUR_ROWS, USECS_PER_DAY},
	{BD_HISTORY_ROWS - 1, 1, 0},
};

/* Where a ring keeps its nth oldest row. */
static uint32
place(const BdHistory *history, int ring, uint32 nth)
{
	return layout[ring].offset + (history->rings[ring].oldest + nth) % layout[ring].capacity;
}

/* Takes the oldest period out of a full ring. */
static BdInterval
fold_oldest(BdHistory *history, int ring)
{
	BdInterval *taken = palloc(MAX_FOLDED * sizeof(BdInterval));
	int64 period = history->rows[place(history, ring, 0)].start / layout[ring].period;
	BdInterval folded;
	int count = 0;

	do
	{
		taken[count] = history->rows[place(history, ring, count)];
		count++;
	} while (count < MAX_FOLDED &&
			 history->rows[place(history, ring, count)].start / layout[ring].period == period);
	folded = bd_interval_join(taken, count);
	pfree(taken);

	history->rings[ring].oldest = (history->rings[ring].oldest + count) % layout[ring].capacity;
	history->rings[ring].count -= count;
	return folded;
}

static void
push(BdHistory *history, int ring, BdInterval interval)
{
	for (; history->rings[ring].count == layout[ring].capacity; ring++)
	{
		BdInterval folded;

		if (ring == REST)
		{
			BdInterval *rest = &history->rows[place(history, REST, 0)];
			BdInterval both[] = {*rest, interval};

			*rest = bd_interval_join(both, lengthof(both));
			return;
		}
		folded = fold_oldest(history, ring);
		history->rows[place(history, ring, history->rings[ring].count++)] = interval;
		interval = folded;
	}
	history->rows[place(history, ring, history->rings[ring].count++)] = interval;
}

void
bd_history_clear(BdHistory *history)
{
	memset(history->rings, 0, sizeof(history->rings));
}

void
bd_history_append(BdHistory *history, const BdInterval *interval)
{
	push(history, 0, *interval);
}

int
bd_history_read(const BdHistory *history, TimestampTz since, TimestampTz until, BdInterval *copy)
{
	int count = 0;

	for (int ring = REST; ring >= 0 && since < until; ring--)
	{
		uint32 rows = history->rings[ring].count;

		if (rows == 0 || history->rows[place(history, ring, rows - 1)].end <= since)
			continue;
		for (uint32 nth = 0; nth < rows; nth++)
		{
			const BdInterval *row = &history->rows[place(history, ring, nth)];

			if (ring == REST ? since > row->start || until < row->end
							 : since >= row->end || until <= row->start)
				continue;
			if (copy != NULL)
				copy[count] = *row;
			count++;
		}
	}
	return count;
}

bool
bd_history_start(const BdHistory *history, TimestampTz *start, TimestampTz *detail)
{
	for (int ring = REST; ring >= 0; ring--)
	{
		const BdInterval *oldest = &history->rows[place(history, ring, 0)];

		if (history->rings[ring].count > 0)
		{
			*start = oldest->start;
			*detail = ring == REST ? oldest->end : oldest->start;
			return true;
		}
	}
	return false;
}

/* Restored rows are pushed like new ones, so a file's rings may be of any size. */
void
bd_history_archive(BdHistory *history, BdArchive *archive, BdHeadlineShape shape)
{
	for (int ring = REST; ring >= 0; ring--)
	{
		uint32 rows = bd_archive_bounded(archive, history->rings[ring].count, PG_INT32_MAX);

		for (uint32 nth = 0; nth < rows && !archive->damaged; nth++)
		{
			BdInterval restored;

			if (!archive->restoring)
			{
				bd_archive_interval(archive, shape, &history->rows[place(history, ring, nth)]);
				continue;
			}
			bd_archive_interval(archive, shape, &restored);
			if (!archive->damaged)
				push(history, ring, restored);
		}
	}
}
