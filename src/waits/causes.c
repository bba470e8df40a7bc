/*
 * causes.c
 *		Waits by page, relation and query.
 */
#include "postgres.h"

#include "core/segment.h"
#include "waits/causes.h"
#include "waits/totals.h"

/* Adds a wait to the key's entry, whose counts lie at "counts_offset". */
static void *
add_to(BdTop *top, const void *key, size_t counts_offset, const BdWait *wait)
{
	uint64 displaced = top->displaced;
	char *entry = bd_top_add(top, key, wait->ns);
	BdCounts *counts = (BdCounts *) (entry + counts_offset);

	/* An entry made in the middle of a sampled wait has not counted it yet. */
	bool is_new = !wait->continued || counts->waits == 0;

	counts->waits += is_new;
	counts->exclusive_waits += is_new && wait->exclusive;
	counts->sources |= wait->source;
	if (top->displaced != displaced)
		pg_atomic_fetch_add_u64(&bd_control->displaced_entries, 1);
	return entry;
}

static void
add_page(BdLockKind kind, const BdWait *wait)
{
	uint32 pages_before = bd_waits.pages[kind]->used;
	BdRelationEntry *relation;

	add_to(bd_waits.pages[kind], &wait->page, offsetof(BdPageEntry, counts), wait);
	relation = add_to(bd_waits.relations[kind], &wait->page.relation,
					  offsetof(BdRelationEntry, counts), wait);
	relation->new_pages += bd_waits.pages[kind]->used - pages_before;
	bd_distinct_add(&relation->pages, (uint64) wait->page.fork << 32 | wait->page.block);
}

void
bd_causes_add(const BdWait *wait)
{
	BdLockKind kind = bd_lock_kind(wait->event);

	if (wait->has_page && kind != BD_LOCK_KINDS)
		add_page(kind, wait);
	if (wait->query.queryid != 0)
	{
		BdQueryKey key = {wait->query, wait->event};
		BdWait for_query = *wait;

		/* The query is known for certain, whatever the page. */
		if (for_query.source == BD_INFERRED)
			for_query.source = BD_EXACT;
		add_to(bd_waits.queries, &key, offsetof(BdQueryEntry, counts), &for_query);
		if (kind != BD_LOCK_KINDS)
			bd_top_add(bd_waits.rankings[kind], &wait->query, wait->ns);
		else if (bd_event_is_data_read(wait->event))
			bd_top_add(bd_waits.rankings[BD_READ_RANKING], &wait->query, wait->ns);
	}
}

pg_attribute_hot void
bd_causes_drain(void)
{
	BdWait wait;

	/* At most one queue's worth, however fast the probes refill it. */
	for (uint64 i = 0; i < bd_waits.queue->capacity && bd_queue_pop(bd_waits.queue, &wait); i++)
		bd_causes_add(&wait);
}

BdTop *
bd_causes_copy(const BdTop *table)
{
	Size size = bd_top_size(table->capacity, table->entry_size);
	BdTop *copy = palloc(size);

	LWLockAcquire(bd_waits.lock, LW_EXCLUSIVE);
	bd_causes_drain();
	memcpy(copy, table, size);
	LWLockRelease(bd_waits.lock);
	return copy;
}

void
bd_causes_reset(void)
{
	BdWait discarded;

	for (uint64 i = 0; i < bd_waits.queue->capacity; i++)
	{
		if (!bd_queue_pop(bd_waits.queue, &discarded))
			break;
	}
	for (int kind = 0; kind < BD_LOCK_KINDS; kind++)
	{
		bd_top_clear(bd_waits.pages[kind]);
		bd_top_clear(bd_waits.relations[kind]);
	}
	bd_top_clear(bd_waits.queries);
	for (int i = 0; i < BD_QUERY_RANKINGS; i++)
		bd_top_clear(bd_waits.rankings[i]);
}

static void
find_query_leader(BdTop *ranking, bool close_interval, BdLeader *leader)
{
	const BdRankingEntry *entry = bd_top_leader(ranking, close_interval, &leader->weight);

	if (entry != NULL)
	{
		leader->queryid = entry->query.queryid;
		leader->page.relation.database = entry->query.database;
	}
}

static void
find_lock_leaders(BdLockKind kind, bool close_interval, BdLeader *query, BdLeader *relation,
				  BdLeader *page)
{
	const BdRelationEntry *top_relation =
		bd_top_leader(bd_waits.relations[kind], close_interval, &relation->weight);
	const BdPageEntry *top_page =
		bd_top_leader(bd_waits.pages[kind], close_interval, &page->weight);

	find_query_leader(bd_waits.rankings[kind], close_interval, query);
	if (top_relation != NULL)
		relation->page.relation = top_relation->relation;
	if (top_page != NULL)
		page->page = top_page->page;
}

void
bd_causes_leaders(BdHeadline *headline, bool close_interval)
{
	BdLeader *leaders = headline->leaders;

	find_query_leader(bd_waits.rankings[BD_ACTIVE_RANKING], close_interval,
					  &leaders[BD_TOP_ACTIVE_QUERY]);
	find_query_leader(bd_waits.rankings[BD_READ_RANKING], close_interval,
					  &leaders[BD_TOP_READ_QUERY]);
	find_lock_leaders(BD_MAPPING_LOCK, close_interval, &leaders[BD_TOP_MAPPING_QUERY],
					  &leaders[BD_TOP_MAPPING_RELATION], &leaders[BD_TOP_MAPPING_PAGE]);
	find_lock_leaders(BD_CONTENT_LOCK, close_interval, &leaders[BD_TOP_CONTENT_QUERY],
					  &leaders[BD_TOP_CONTENT_RELATION], &leaders[BD_TOP_CONTENT_PAGE]);
}

static void
archive_counts(BdArchive *archive, BdCounts *counts)
{
	bd_archive_u64(archive, &counts->waits);
	bd_archive_u64(archive, &counts->exclusive_waits);
	counts->sources = (uint8) bd_archive_bounded(archive, counts->sources, BD_ANY_SOURCE);
}

static void
archive_page_entry(BdArchive *archive, void *item)
{
	BdPageEntry *entry = item;

	bd_archive_page(archive, &entry->page);
	archive_counts(archive, &entry->counts);
}

static void
archive_relation_entry(BdArchive *archive, void *item)
{
	BdRelationEntry *entry = item;

	bd_archive_relation(archive, &entry->relation);
	archive_counts(archive, &entry->counts);
	bd_archive_u64(archive, &entry->new_pages);
	bd_archive_bytes(archive, entry->pages.registers, sizeof(entry->pages.registers));
}

static void
archive_query_entry(BdArchive *archive, void *item)
{
	BdQueryEntry *entry = item;
	uint32 event = (uint32) entry->key.event;

	bd_archive_u64(archive, &entry->key.query.queryid);
	bd_archive_u32(archive, &entry->key.query.database);
	bd_archive_u32(archive, &entry->key.query.role);
	bd_archive_u32(archive, &event);
	archive_counts(archive, &entry->counts);

	/* The number of an extension's own event may now be another's, or nobody's. */
	if (archive->restoring)
		entry->key.event = bd_event_is_builtin(event) ? event : PG_WAIT_EXTENSION;
}

void
bd_causes_archive(BdArchive *archive)
{
	for (int kind = 0; kind < BD_LOCK_KINDS; kind++)
	{
		bd_top_archive(bd_waits.pages[kind], archive, archive_page_entry);
		bd_top_archive(bd_waits.relations[kind], archive, archive_relation_entry);
	}
	bd_top_archive(bd_waits.queries, archive, archive_query_entry);
}
