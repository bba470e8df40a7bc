/*
 * waits.c
 *		Lays out the waits module's area, and answers the core's calls.
 */
#include "postgres.h"

#include "core/clock.h"
#include "server/stack_hints.h"
#include "waits/causes.h"
#include "waits/probes.h"
#include "waits/sample.h"
#include "waits/totals.h"
#include "waits/waits.h"

/* Capacities.  Pages and relations have a table for each kind of lock. */
#define PAGES 2048
#define RELATIONS 512
#define QUERIES 2048
#define RANKED_QUERIES 128

/* The queue must hold one sample interval's waits, and more processes wait more often. */
#define QUEUED_PER_PROCESS 32
#define MIN_QUEUED 8192
#define MAX_QUEUED 131072

BdWaitsArea bd_waits;

/* Hands out consecutive parts of an area.  With no area, only adds up their sizes. */
typedef struct Layout
{
	char *area;
	Size used;
	bool initialize;
} Layout;

static void *
take(Layout *layout, Size size)
{
	void *part = layout->area != NULL ? layout->area + layout->used : NULL;

	layout->used += CACHELINEALIGN(size);
	return part;
}

static BdTop *
take_top(Layout *layout, uint32 capacity, Size key_size, Size entry_size)
{
	BdTop *top = take(layout, bd_top_size(capacity, entry_size));

	if (layout->initialize)
		bd_top_init(top, capacity, key_size, entry_size);
	return top;
}

static BdWaitsArea
lay_out(Layout *layout)
{
	uint32 queued =
		pg_nextpower2_32(Min(Max(bd_proc_count() * QUEUED_PER_PROCESS, MIN_QUEUED), MAX_QUEUED));
	BdWaitsArea parts = {0};

	parts.shared = take(layout, sizeof(BdWaitsShared));
	parts.processes = take(layout, bd_proc_count() * CACHELINEALIGN(sizeof(BdProcessWaits)));
	parts.queue = take(layout, bd_queue_size(queued));
	if (layout->initialize)
		bd_queue_init(parts.queue, queued);
	for (int kind = 0; kind < BD_LOCK_KINDS; kind++)
	{
		parts.pages[kind] = take_top(layout, PAGES, sizeof(BdPage), sizeof(BdPageEntry));
		parts.relations[kind] =
			take_top(layout, RELATIONS, sizeof(BdRelation), sizeof(BdRelationEntry));
	}
	parts.queries = take_top(layout, QUERIES, sizeof(BdQueryKey), sizeof(BdQueryEntry));
	for (int i = 0; i < BD_QUERY_RANKINGS; i++)
		parts.rankings[i] =
			take_top(layout, RANKED_QUERIES, sizeof(BdQuery), sizeof(BdRankingEntry));
	return parts;
}

static Size
shared_size(void)
{
	Layout layout = {0};

	(void) lay_out(&layout);
	return layout.used;
}

static void
shared_init(void *area)
{
	BdWaitsShared *shared = area;

	(void) lay_out(&(Layout){.area = area, .initialize = true});
	shared->generation = 1;
	pg_atomic_init_u64(&shared->reset_ns, bd_now_ns());
	for (int kind = 0; kind < BD_LOCK_KINDS; kind++)
		pg_atomic_init_u32(&shared->hint_positions[kind], BD_ALL_POSITIONS);
	bd_totals_init(shared);
}

static void
attach(void *area, LWLock *lock)
{
	bd_waits = lay_out(&(Layout){.area = area});
	bd_waits.lock = lock;

	/* The partitions count this event's waits, but it needs an entry to be listed. */
	if (area != NULL)
		(void) bd_event_entry(BD_MAPPING_EVENT);
}

static void
reset(void)
{
	BdWaitsShared *shared = bd_waits.shared;

	LWLockAcquire(bd_waits.lock, LW_EXCLUSIVE);
	pg_atomic_write_u64(&shared->reset_ns, bd_now_ns());
	shared->generation++;
	memset(shared->activity, 0, sizeof(shared->activity));
	bd_totals_reset();
	bd_causes_reset();
	LWLockRelease(bd_waits.lock);
}

static void
headline(BdHeadline *headline, bool close_interval)
{
	const uint64 *activity = bd_waits.shared->activity;
	uint64 *counters = headline->counters;
	BdTotal mapping;
	BdTotal content;

	LWLockAcquire(bd_waits.lock, LW_EXCLUSIVE);
	counters[BD_SAMPLED_NS] = activity[BD_COVERED];
	counters[BD_ACTIVE_NS] = activity[BD_ACTIVE];
	counters[BD_RUNNING_NS] = activity[BD_RUNNING];
	counters[BD_READ_WAIT_NS] = activity[BD_READING];
	counters[BD_WRITE_WAIT_NS] = activity[BD_WRITING];
	counters[BD_SYNC_WAIT_NS] = activity[BD_SYNCING];
	mapping = bd_lock_total(BD_MAPPING_LOCK);
	content = bd_lock_total(BD_CONTENT_LOCK);
	bd_causes_drain();
	bd_causes_leaders(headline, close_interval);
	LWLockRelease(bd_waits.lock);

	counters[BD_MAPPING_WAITS] = mapping.waits;
	counters[BD_MAPPING_WAIT_NS] = mapping.ns;
	counters[BD_CONTENT_WAITS] = content.waits;
	counters[BD_CONTENT_WAIT_NS] = content.ns;
}

static void
archive(BdArchive *archive)
{
	bd_causes_drain();
	for (int i = 0; i < BD_ACTIVITIES; i++)
		bd_archive_u64(archive, &bd_waits.shared->activity[i]);
	bd_totals_archive(archive);
	bd_causes_archive(archive);
}

const BdModule bd_waits_module = {
	.name = "waits",
	.shared_size = shared_size,
	.shared_init = shared_init,
	.attach = attach,
	.track_changed = bd_probes_update,
	.reset = reset,
	.sample = bd_sample_waits,
	.headline = headline,
	.archive = archive,
};
