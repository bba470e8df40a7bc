/*
 * history_test.c
 *		The history's rings against plain sums, and its saved form against damage.
 */
#include "postgres.h"

#include "common/pg_prng.h"

#include "answers/history.c"  /* NOLINT(bugprone-suspicious-include) */
#include "answers/interval.c" /* NOLINT(bugprone-suspicious-include) */
#include "core/archive.c"	  /* NOLINT(bugprone-suspicious-include) */

#include "tap.h"

#define EPOCH (20 * 365 * USECS_PER_DAY + 123456)

static BdHistory history;
static BdHistory restored;
static BdInterval rows[BD_HISTORY_ROWS];
static BdInterval rows_restored[BD_HISTORY_ROWS];
static pg_prng_state prng;

static BdInterval
interval_of(TimestampTz start, int64 seconds)
{
	BdInterval interval;

	memset(&interval, 0, sizeof(interval));
	interval.start = start;
	interval.end = start + seconds * USECS_PER_SEC;
	interval.figures.counters[BD_TICKS] = BD_UNKNOWN;
	return interval;
}

static int
read_all(const BdHistory *from, BdInterval *into)
{
	return bd_history_read(from, PG_INT64_MIN, PG_INT64_MAX, into);
}

/* Whether all rows that end after "since" are at most that long. */
static bool
is_as_fine_as(int count, TimestampTz since, int64 length)
{
	for (int i = 0; i < count; i++)
	{
		if (rows[i].end > since && rows[i].end - rows[i].start > length)
			return false;
	}
	return true;
}

static void
test_ten_days(void)
{
	TimestampTz now = EPOCH;
	uint64 reads = 0;
	bool fine = true;
	bool joined_up = true;
	int count;
	BdInterval sum;

	for (int second = 0; second < 10 * SECS_PER_DAY; second++)
	{
		BdInterval interval = interval_of(now, 1);

		reads += interval.figures.counters[BD_READS] = pg_prng_uint64_range(&prng, 0, 1000);
		interval.figures.gauges[BD_PINNED_BUFFERS] = second == 1234 ? 999 : 5;
		bd_history_append(&history, &interval);
		now = interval.end;
		if (second % 9973 != 0)
			continue;
		count = read_all(&history, rows);
		fine &= is_as_fine_as(count, now - 10 * USECS_PER_MINUTE, USECS_PER_SEC) &&
				is_as_fine_as(count, now - USECS_PER_DAY, USECS_PER_MINUTE) &&
				is_as_fine_as(count, now - 7 * USECS_PER_DAY, USECS_PER_HOUR);
	}
	count = read_all(&history, rows);
	for (int i = 1; i < count; i++)
		joined_up &= rows[i].start == rows[i - 1].end;
	sum = bd_interval_join(rows, count);

	tap_ok(fine, "seconds for ten minutes, minutes for a day, hours for a week");
	tap_ok(joined_up && sum.start == EPOCH && sum.end == now, "the rows neither overlap nor part");
	tap_ok(sum.figures.counters[BD_READS] == reads, "no count is lost");
	tap_ok(sum.figures.counters[BD_TICKS] == BD_UNKNOWN, "an unknown counter stays unknown");
	tap_ok(sum.figures.gauges[BD_PINNED_BUFFERS] == 999, "a peak of ten days ago is kept");
	tap_ok(bd_history_read(&history, now - 5 * USECS_PER_SEC, now - 2 * USECS_PER_SEC - 1, NULL) ==
			   3,
		   "a window takes the rows that it overlaps");
	tap_ok(bd_history_read(&history, EPOCH + 1, EPOCH + USECS_PER_DAY, NULL) == 0,
		   "a window inside the oldest sum takes nothing");
}

static void
test_leaders(void)
{
	BdInterval sum;

	/* Query 1 is never the heaviest of a row by itself, but is of all together. */
	for (int i = 0; i < 10; i++)
	{
		rows[i] = interval_of(EPOCH + i * USECS_PER_SEC, 1);
		rows[i].figures.leaders[BD_TOP_ACTIVE_QUERY] =
			(BdLeader){.weight = i % 2 ? 10 : 30, .queryid = i % 2 ? 1 : 100 + i};
		rows[i].figures.leaders[BD_TOP_PINNED_RELATION] =
			rows[i].figures.leaders[BD_TOP_ACTIVE_QUERY];
	}
	sum = bd_interval_join(rows, 10);
	tap_ok(sum.figures.leaders[BD_TOP_ACTIVE_QUERY].queryid == 1 &&
			   sum.figures.leaders[BD_TOP_ACTIVE_QUERY].weight == 50,
		   "leaders are summed");
	tap_ok(sum.figures.leaders[BD_TOP_PINNED_RELATION].weight == 30, "but pins are a peak");
}

static BdArchive
save(BdHistory *from)
{
	BdArchive archive = {0};

	bd_history_archive(from, &archive, bd_archive_shape(&archive));
	archive = (BdArchive){.bytes = palloc(archive.used), .size = archive.used};
	bd_history_archive(from, &archive, bd_archive_shape(&archive));
	return archive;
}

static bool
restore(uint8 *bytes, size_t size)
{
	BdArchive archive = {.restoring = true, .bytes = bytes, .size = size};

	bd_history_clear(&restored);
	bd_history_archive(&restored, &archive, bd_archive_shape(&archive));
	return !archive.damaged;
}

static void
test_saving(void)
{
	BdArchive saved = save(&history);
	int count = read_all(&history, rows);
	bool sane = true;
	int refused = 0;

	tap_ok(restore(saved.bytes, saved.size) && read_all(&restored, rows_restored) == count &&
			   memcmp(rows, rows_restored, count * sizeof(BdInterval)) == 0,
		   "a full history is restored as it was");
	tap_ok(!restore(saved.bytes, saved.size - 1), "a short file is refused");
	pfree(saved.bytes);

	bd_history_clear(&history);
	for (int i = 0; i < 3; i++)
		bd_history_append(&history, &rows[count - 3 + i]);
	saved = save(&history);
	for (size_t bit = 0; bit < 8 * saved.size; bit++)
	{
		saved.bytes[bit / 8] ^= 1 << bit % 8;
		if (!restore(saved.bytes, saved.size))
			refused++;
		for (int i = read_all(&restored, rows) - 1; i >= 0; i--)
			sane &= rows[i].start >= 0 && rows[i].start < rows[i].end;
		saved.bytes[bit / 8] ^= 1 << bit % 8;
	}
	tap_ok(sane && refused > 0, "no flipped bit restores an impossible interval");
	pfree(saved.bytes);
}

/* Another release's interval, with every figure 7. */
static BdInterval
restore_shaped(BdHeadlineShape shape)
{
	uint8 bytes[4096];
	BdArchive archive = {.bytes = bytes, .size = sizeof(bytes)};
	BdInterval interval = interval_of(EPOCH, 1);
	BdLeader leader = {.weight = 7};
	size_t size;

	bd_archive_i64(&archive, &interval.start);
	bd_archive_i64(&archive, &interval.end);
	for (uint32 i = 0; i < shape.counters + shape.gauges; i++)
		bd_archive_u64(&archive, &leader.weight);
	for (uint32 i = 0; i < shape.leaders; i++)
	{
		bd_archive_u64(&archive, &leader.weight);
		bd_archive_u64(&archive, &leader.queryid);
		bd_archive_page(&archive, &leader.page);
	}
	size = archive.used;
	archive = (BdArchive){.restoring = true, .bytes = bytes, .size = size};
	bd_archive_interval(&archive, shape, &interval);
	tap_ok(!archive.damaged && archive.used == size, "another release's interval is read whole");
	return interval;
}

static void
test_other_releases(void)
{
	BdHeadline older = restore_shaped((BdHeadlineShape){2, 1, 1}).figures;
	BdHeadline newer =
		restore_shaped((BdHeadlineShape){BD_COUNTERS + 3, BD_GAUGES + 1, BD_LEADERS + 2}).figures;

	tap_ok(older.counters[1] == 7 && older.counters[2] == BD_UNKNOWN &&
			   older.gauges[1] == BD_UNKNOWN && older.leaders[0].weight == 7 &&
			   older.leaders[1].weight == 0,
		   "what an older release lacked is unknown");
	tap_ok(newer.counters[BD_COUNTERS - 1] == 7 && newer.gauges[0] == 7 &&
			   newer.leaders[BD_LEADERS - 1].weight == 7,
		   "what a newer release added is skipped");
}

int
main(void)
{
	pg_prng_seed(&prng, 7);
	test_ten_days();
	test_leaders();
	test_saving();
	test_other_releases();
	return tap_done();
}
