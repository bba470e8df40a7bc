/*
 * map_under_test.h
 *		The mapping table's source, with places where a test can step in.
 *
 * The table has no test hooks.  Instead, its barriers and page comparisons are redefined here to
 * call at_step, and its reads of the version can be blinded.
 */
#ifndef BD_MAP_UNDER_TEST_H
#define BD_MAP_UNDER_TEST_H

#include "port/atomics.h"

#include "lab_host.h"
#include "server/page.h"

typedef enum Step
{
	STEP_READ_BARRIER,
	STEP_WRITE_BARRIER,
	STEP_PAGE_MATCHED /* and the buffer is yet to be read */
} Step;

static void (*at_step)(Step step);

/* While these are set, versions in that range of memory read as 0: the check is gone. */
static const void *blind_from;
static const void *blind_to;

static inline void
take_step(Step step)
{
	if (step == STEP_WRITE_BARRIER)
		pg_write_barrier();
	if (step == STEP_READ_BARRIER)
		pg_read_barrier();
	if (at_step != NULL)
		at_step(step);
}

static inline bool
compare_pages_and_step(const BdPage *a, const BdPage *b)
{
	if (!bd_page_equal(a, b))
		return false;
	take_step(STEP_PAGE_MATCHED);
	return true;
}

static inline uint32
read_unless_blind(volatile pg_atomic_uint32 *word)
{
	if ((uintptr_t) word >= (uintptr_t) blind_from && (uintptr_t) word < (uintptr_t) blind_to)
		return 0;
	return pg_atomic_read_u32(word);
}

#undef pg_read_barrier
#undef pg_write_barrier
#define pg_read_barrier() take_step(STEP_READ_BARRIER)
#define pg_write_barrier() take_step(STEP_WRITE_BARRIER)
#define bd_page_equal compare_pages_and_step
#define pg_atomic_read_u32 read_unless_blind

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "lab/map.c"
#include "lab/map_drop.c"
#include "lab/map_list.c"
/* NOLINTEND(bugprone-suspicious-include) */

#undef bd_page_equal
#undef pg_atomic_read_u32

static inline void
set_version_check(const BdMap *map, bool on)
{
	blind_from = map->groups;
	blind_to = on ? map->groups : map->groups + map->group_count;
}

static inline void
make_map(BdMap *map, void *memory, uint32 capacity, bool relation_list)
{
	static BdLocks *locks;

	if (locks == NULL)
		locks = host_make_locks();
	bd_map_init(memory, capacity, relation_list);
	bd_map_attach(map, memory, locks);
}

/* From the heap, where ASan watches both ends, and full of junk.  Release with free(map->shared).
 */
static inline void
make_private_map(BdMap *map, uint32 capacity, bool relation_list)
{
	Size size = bd_map_size(capacity, relation_list);
	void *memory;

	if (posix_memalign(&memory, 64, size) != 0)
		abort();
	memset(memory, 0xa5, size);
	make_map(map, memory, capacity, relation_list);
}

static inline BdPage
make_page(Oid relfilenode, int fork, uint32 block)
{
	return (BdPage){{1663, 5, relfilenode}, fork, block};
}

/* The next page of a relation, from *block on, whose home is that group. */
static inline BdPage
page_at_home(const BdMap *map, uint32 group, Oid relfilenode, uint32 *block)
{
	for (;;)
	{
		BdPage page = make_page(relfilenode, 0, (*block)++);

		if (bd_map_scale(bd_map_hash(&page), map->group_count) == group)
			return page;
	}
}

/* Works out fingerprints, overflow counts and the number of entries afresh, and compares. */
static inline bool
structure_is_sound(BdMap *map)
{
	uint32 *overflow = calloc(map->group_count, sizeof(uint32));
	uint32 entries = 0;
	bool sound = true;

	for (uint32 slot = 0; slot < map->group_count * BD_MAP_LANES; slot++)
	{
		uint32 group = slot / BD_MAP_LANES;
		uint32 lane = slot % BD_MAP_LANES;
		uint16 fingerprint = (uint16) (map->groups[group].fingerprints[lane / 4] >> lane % 4 * 16);
		uint64 hash;

		if (fingerprint == BD_MAP_FREE)
			continue;
		entries++;
		hash = bd_map_hash(&map->slots[slot].page);
		sound = sound && fingerprint == bd_map_fingerprint(hash) &&
				bd_map_scale(hash, map->group_count) % map->partitions == group % map->partitions;
		for (uint32 at = bd_map_scale(hash, map->group_count); sound && at != group;
			 at = next_group(map, at))
			overflow[at]++;
	}
	for (uint32 group = 0; group < map->group_count; group++)
		sound = sound && overflow[group] == map->groups[group].overflow;
	free(overflow);
	return sound && entries == bd_map_entries(map);
}

#endif /* BD_MAP_UNDER_TEST_H */
