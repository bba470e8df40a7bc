/*
 * histogram.c
 *		Durations in log-linear buckets.
 *
 * In units of 64 ns, values below 32 have a bucket each, and every later power of two is cut into
 * 16.  The last bucket takes whatever is longer.  The saved file depends on this layout.
 */
#include "postgres.h"

#include <math.h>

#include "port/pg_bitutils.h"

#include "waits/histogram.h"

#define UNIT_BITS 6
#define STEP_BITS 4
#define STEPS (1 << STEP_BITS)

static int
bucket_of(uint64 ns)
{
	uint64 units = ns >> UNIT_BITS;
	int shift = units < STEPS ? 0 : pg_leftmost_one_pos64(units) - STEP_BITS;

	return Min(shift * STEPS + (int) (units >> shift), BD_HISTOGRAM_BUCKETS - 1);
}

static uint64
bucket_start(int bucket)
{
	int shift = Max(bucket / STEPS - 1, 0);

	return (uint64) (bucket - shift * STEPS) << (shift + UNIT_BITS);
}

void
bd_histogram_init(BdHistogram *histogram)
{
	pg_atomic_init_u64(&histogram->max_ns, 0);
	for (int i = 0; i < BD_HISTOGRAM_BUCKETS; i++)
		pg_atomic_init_u64(&histogram->buckets[i], 0);
}

void
bd_histogram_clear(BdHistogram *histogram)
{
	for (int i = 0; i < BD_HISTOGRAM_BUCKETS; i++)
		pg_atomic_write_u64(&histogram->buckets[i], 0);
	pg_atomic_write_u64(&histogram->max_ns, 0);
}

void
bd_histogram_add(BdHistogram *histogram, uint64 ns)
{
	uint64 max = pg_atomic_read_u64(&histogram->max_ns);

	while (ns > max && !pg_atomic_compare_exchange_u64(&histogram->max_ns, &max, ns))
		;
	pg_atomic_fetch_add_u64(&histogram->buckets[bucket_of(ns)], 1);
}

bool
bd_histogram_quantiles(BdHistogram *histogram, int count, const double *fractions, uint64 *ns)
{
	uint64 max = pg_atomic_read_u64(&histogram->max_ns);
	int last = bucket_of(max);
	uint64 counts[BD_HISTOGRAM_BUCKETS];
	double total = 0;
	double below = 0;
	int bucket = 0;

	/* A copy, since others go on adding.  What they add past "max" is left out. */
	for (int i = 0; i <= last; i++)
	{
		counts[i] = pg_atomic_read_u64(&histogram->buckets[i]);
		total += (double) counts[i];
	}
	if (total == 0)
		return false;

	for (int i = 0; i < count; i++)
	{
		double rank = Max(ceil(fractions[i] * total), 1);
		uint64 start;
		uint64 end;

		while (bucket < last && below + (double) counts[bucket] < rank)
			below += (double) counts[bucket++];
		start = bucket_start(bucket);
		end = bucket == last ? max : bucket_start(bucket + 1);
		ns[i] = rank >= total ? max : start + (end - start) / 2;
	}
	return true;
}

void
bd_histogram_archive(BdHistogram *histogram, BdArchive *archive)
{
	bd_archive_atomic(archive, &histogram->max_ns);
	for (int i = 0; i <= bucket_of(pg_atomic_read_u64(&histogram->max_ns)); i++)
		bd_archive_atomic(archive, &histogram->buckets[i]);
}
