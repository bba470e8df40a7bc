/*
 * advice.c
 *		Predicts the reads that a larger pool would leave.
 *
 * Evicted pages become ghosts.  A page that is read again while d ghosts are younger would have
 * been a hit in a pool d buffers larger.  The ghosts are those of the page sample (tags.c), so
 * distances are scaled by its rate, and memory is the same for any pool: the SHARDS method.
 *
 * A page without a ghost may be new, or may have left before we began to watch.  So loads are
 * judged for a size only once the ghosts would fill the extra room, or have all but stopped
 * multiplying.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "core/rows.h"
#include "core/sampler.h"
#include "sweep/ghosts.h"
#include "sweep/shared.h"
#include "sweep/tags.h"

PG_FUNCTION_INFO_V1(bd_sql_cache_advice);

#define LARGEST_FACTOR 8

/* With this many evictions per live ghost, nearly every page in use has been seen to leave. */
#define EVICTIONS_PER_GHOST 4

/* Below any of these, there is no prediction.  500 loads give a standard error under 0.025. */
#define MIN_JUDGED 500
#define MIN_COVERAGE 0.05
#define MIN_SHARE_OUTSIDE_RINGS 0.5

StaticAssertDecl((LARGEST_FACTOR - 1) * BD_SAMPLED_PAGES <= BD_GHOSTS_KEPT, "too few ghosts");

static const double factors[BD_ADVICE_SIZES] = {1.25, 1.5, 2, 3, 4, LARGEST_FACTOR};

static BdGhosts ghosts;
static uint64 evictions;
static uint32 extra_room[BD_ADVICE_SIZES]; /* in sampled pages; set by the first eviction */

void
bd_advice_prefetch(const uint32 *keys, int count)
{
	bd_ghosts_prefetch(&ghosts, keys, count);
}

void
bd_advice_evicted(uint32 key)
{
	for (int i = 0; evictions == 0 && i < BD_ADVICE_SIZES; i++)
		extra_room[i] = (uint32) ((factors[i] - 1) * NBuffers / bd_tags_sample_step());
	evictions++;
	bd_ghosts_add(&ghosts, key);
}

static void
judge(uint32 younger, BdAdviceCounts *counts)
{
	bool all_seen = evictions >= (uint64) EVICTIONS_PER_GHOST * Max(ghosts.live, extra_room[0]);

	for (int i = 0; evictions > 0 && i < BD_ADVICE_SIZES; i++)
	{
		if (all_seen || ghosts.live >= extra_room[i])
		{
			counts->judged[i]++;
			counts->spared[i] += younger < extra_room[i];
		}
	}
}

bool
bd_advice_match(uint32 key, BdAdviceCounts *counts, bool *kept)
{
	int younger = bd_ghosts_take(&ghosts, key);

	if (younger < 0)
		return false;
	judge((uint32) younger, counts);
	*kept = (uint32) younger < extra_room[BD_ADVICE_SIZES - 1];
	return true;
}

/* A ghost that came after its own load shows that we missed the order, and so the distance too. */
bool
bd_advice_unmatched(uint32 key, BdAdviceCounts *counts)
{
	if (bd_ghosts_take(&ghosts, key) >= 0)
		return true;
	judge(PG_UINT32_MAX, counts);
	return false;
}

void
bd_advice_add(BdAdviceCounts *total, const BdAdviceCounts *gain)
{
	for (int i = 0; i < BD_ADVICE_SIZES; i++)
	{
		total->judged[i] += gain->judged[i];
		total->spared[i] += gain->spared[i];
	}
}

void
bd_advice_archive(BdArchive *archive, BdAdviceCounts *counts)
{
	uint32 buffers = (uint32) NBuffers;

	bd_archive_u32(archive, &buffers);
	for (int i = 0; i < BD_ADVICE_SIZES; i++)
	{
		bd_sweep_archive_count(archive, &counts->judged[i]);
		bd_sweep_archive_count(archive, &counts->spared[i]);
		(void) bd_archive_check(archive, counts->spared[i] <= counts->judged[i]);
	}

	/* Someone took the advice, and the sizes are now multiples of another pool. */
	if (buffers != (uint32) NBuffers)
		memset(counts, 0, sizeof(*counts));
}

static void
put_size(BdRows *rows, double factor, double reads_left, double coverage)
{
	bd_put_double(rows, factor);
	bd_put_bigint(rows, (int64) (factor * NBuffers) * BLCKSZ);
	bd_put_double(rows, reads_left);
	bd_put_double(rows, coverage);
	bd_end_row(rows);
}

Datum
bd_sql_cache_advice(PG_FUNCTION_ARGS)
{
	BdSweepCounts counts;
	uint64 allocations;
	uint64 read_loads;
	double reads;
	double coverage;
	bool trusted;
	double reads_left = 1;
	BdRows rows;

	bd_begin_read();
	bd_sweep_observe();
	counts = bd_sweep->counts;
	allocations = bd_sweep->ledger.totals.allocations;
	LWLockRelease(bd_sweep_lock);

	/* A page that extends a relation is loaded but not read.  Ring reads are taken to remain. */
	read_loads = allocations - Min(allocations, counts.io[BD_IO_EXTENDS]);
	reads = (double) (read_loads + counts.io[BD_IO_RING_READS]);
	coverage = bd_sweep_coverage(&counts, allocations);
	if (reads > 0)
		coverage *= (double) read_loads / reads;
	trusted = read_loads >= MIN_JUDGED && coverage >= MIN_COVERAGE &&
			  (double) read_loads >= MIN_SHARE_OUTSIDE_RINGS * reads;

	bd_rows_begin(&rows, fcinfo);
	put_size(&rows, 1, trusted && counts.advice.judged[0] >= MIN_JUDGED ? 1 : NAN, coverage);
	for (int i = 0; i < BD_ADVICE_SIZES; i++)
	{
		trusted &= counts.advice.judged[i] >= MIN_JUDGED;
		if (trusted)
		{
			double spared = (double) counts.advice.spared[i] / (double) counts.advice.judged[i];

			/* Each size began to be judged at its own time, so their order needs enforcing. */
			reads_left = fmin(reads_left, fmax(0, 1 - spared * (double) allocations / reads));
		}
		put_size(&rows, factors[i], trusted ? reads_left : NAN, coverage);
	}
	return (Datum) 0;
}
