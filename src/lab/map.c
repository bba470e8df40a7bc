/*
 * map.c
 *		The mapping table's layout, probes, inserts and deletes.
 *
 * The design, and the invariants that the numbers in these comments cite, are in map.h.
 */
#include "postgres.h"

#include "lab/map.h"
#include "lab/map_list.h"

#define ENTRIES_PER_GROUP 16

/* With fewer, chance alone could fill a partition.  With 8, that is 8 standard deviations off. */
#define MIN_GROUPS_PER_PARTITION 8

#define STRIPES 16
#define COLLIDED (-4)

/*
 * A count of entries would be one cache line that every writer fights over.  So the table counts
 * its spare room instead, in stripes.  A delete adds to its process's stripe and an insert takes
 * from it, so a process that evicts a page to load another touches nobody else's.
 */
typedef union Stripe
{
	pg_atomic_uint32 room;
	char padding[PG_CACHE_LINE_SIZE];
} Stripe;

/* Followed by the groups, the slots and the relation lists. */
typedef struct BdMapShared
{
	Stripe stripes[STRIPES];
	uint32 capacity;
	bool relation_list;
} BdMapShared;

StaticAssertDecl(sizeof(BdMapGroup) == 64, "a group must be one cache line");

static uint32
groups_for(uint32 capacity)
{
	return (capacity + ENTRIES_PER_GROUP - 1) / ENTRIES_PER_GROUP;
}

uint32
bd_map_partitions(uint32 capacity)
{
	uint32 most = groups_for(capacity) / MIN_GROUPS_PER_PARTITION;

	return pg_prevpower2_32(Min(Max(most, 1), BD_MAP_MAX_PARTITIONS));
}

uint64
bd_map_size(uint32 capacity, bool relation_list)
{
	uint64 groups = groups_for(capacity);

	return CACHELINEALIGN(sizeof(BdMapShared)) +
		   groups * (sizeof(BdMapGroup) + BD_MAP_LANES * sizeof(BdMapEntry)) +
		   (relation_list ? bd_map_list_size(groups) : 0);
}

void
bd_map_attach(BdMap *map, void *memory, BdLocks *locks, uint32 process_number)
{
	BdMapShared *shared = memory;

	memset(map, 0, sizeof(*map));
	map->shared = shared;
	map->locks = locks;
	map->stripe = process_number % STRIPES;
	map->capacity = shared->capacity;
	map->group_count = groups_for(shared->capacity);
	map->partitions = bd_map_partitions(shared->capacity);
	map->groups = (BdMapGroup *) ((char *) memory + CACHELINEALIGN(sizeof(BdMapShared)));
	map->slots = (BdMapEntry *) (map->groups + map->group_count);
	if (shared->relation_list)
		bd_map_list_attach(map, map->slots + (Size) map->group_count * BD_MAP_LANES);
}

void
bd_map_init(void *memory, uint32 capacity, bool relation_list)
{
	BdMapShared *shared = memory;
	BdMap map;

	shared->capacity = capacity;
	shared->relation_list = relation_list;
	for (int i = 0; i < STRIPES; i++)
		pg_atomic_init_u32(&shared->stripes[i].room, i == 0 ? capacity : 0);

	bd_map_attach(&map, memory, NULL, 0);
	for (uint32 group = 0; group < map.group_count; group++)
	{
		memset(&map.groups[group], 0, sizeof(BdMapGroup));
		pg_atomic_init_u32(&map.groups[group].version, 0);
		if (relation_list)
			bd_map_list_init_group(&map, group);
		if (group % 65536 == 0)
			bd_host_check_interrupts();
	}
}

/* The next group of the same partition (5). */
static inline uint32
next_group(const BdMap *map, uint32 group)
{
	uint32 next = group + map->partitions;

	return next < map->group_count ? next : bd_map_partition_of(map, group);
}

/*
 * Follows a page's whole probe, with or without the lock.  Returns the buffer and sets *slot, or
 * returns BD_MAP_ABSENT, or COLLIDED if a delete got in the way, which the lock rules out.  The
 * barriers are those of bd_map_lookup().
 */
static pg_attribute_always_inline int32
probe(BdMap *map, const BdPage *page, uint64 hash, uint32 *slot)
{
	uint32 home = bd_map_scale(hash, map->group_count);
	uint32 number = home;

	do
	{
		BdMapGroup *group = &map->groups[number];
		uint32 version = pg_atomic_read_u32(&group->version);
		uint32 lanes;

		pg_read_barrier(); /* see no fingerprint that this version's delete freed (4) */
		lanes = bd_map_match(group, bd_map_fingerprint(hash));
		pg_read_barrier(); /* see the contents that the fingerprints published (3) */

		for (; lanes != 0; lanes &= lanes - 1)
		{
			*slot = bd_map_first_slot(number, lanes);
			if (bd_page_equal(&map->slots[*slot].page, page))
			{
				int32 buffer = map->slots[*slot].buffer;

				pg_read_barrier(); /* if the slot was reused, see the version that says so (4) */
				return pg_atomic_read_u32(&group->version) == version ? buffer : COLLIDED;
			}
		}
		if (group->overflow == 0)
			break;
		number = next_group(map, number);
	} while (number != home);

	return BD_MAP_ABSENT;
}

/*
 * An entry goes into the first free slot from this lane on, if there is one.  Nothing relies on
 * that, but it lets a writer guess where the slot is before it has seen the group.  Four slots from
 * a multiple of four lie in two cache lines.
 */
static inline uint32
preferred_lane(uint64 hash)
{
	return 4 * bd_map_scale(hash << 32, BD_MAP_LANES / 4);
}

/*
 * Takes the exclusive lock of a hash's partition, and returns its number.  The lock, the group and
 * the slot would be three cache misses in a row, so the last two are sent for first.
 */
static pg_attribute_always_inline uint32
lock_for_writing(BdMap *map, uint64 hash, bool inserting)
{
	uint32 home = bd_map_scale(hash, map->group_count);
	uint32 partition = bd_map_partition_of(map, home);
	uintptr_t slot = (uintptr_t) &map->slots[home * BD_MAP_LANES + preferred_lane(hash)];

	bd_prefetch(&map->groups[home], true);
	bd_prefetch((const void *) slot, inserting);
	bd_prefetch((const void *) (slot + 64), inserting);
	bd_prefetch((const void *) (slot + 128), inserting);
	bd_host_lock(map->locks, partition, true);
	return partition;
}

int32
bd_map_lookup_slowly(BdMap *map, const BdPage *page)
{
	uint64 hash = bd_map_hash(page);
	uint32 partition;
	uint32 slot;
	int32 buffer;

	for (int tries = 0; tries < BD_MAP_TRIES; tries++)
	{
		buffer = probe(map, page, hash, &slot);
		if (likely(buffer != COLLIDED))
			return buffer;
		map->retries++;
	}

	map->fallbacks++;
	partition = bd_map_partition_of(map, bd_map_scale(hash, map->group_count));
	bd_host_lock(map->locks, partition, false);
	buffer = probe(map, page, hash, &slot);
	bd_host_unlock(map->locks, partition);
	return buffer;
}

/* Takes room for one entry: from our own stripe, or else with half of another's. */
static inline bool
take_room(BdMap *map)
{
	Stripe *stripes = map->shared->stripes;

	for (uint32 i = 0; i < STRIPES; i++)
	{
		pg_atomic_uint32 *source = &stripes[(map->stripe + i) % STRIPES].room;
		uint32 room = pg_atomic_read_u32(source);

		while (room > 0)
		{
			uint32 taken = i == 0 ? 1 : (room + 1) / 2;

			if (pg_atomic_compare_exchange_u32(source, &room, room - taken))
			{
				if (taken > 1)
					pg_atomic_fetch_add_u32(&stripes[map->stripe].room, (int32) taken - 1);
				return true;
			}
		}
	}
	return false;
}

/* Adds to the overflow count of each group from an entry's home up to its own (2). */
static inline void
count_overflow(BdMap *map, uint32 home, uint32 own, int change)
{
	for (uint32 number = home; number != own; number = next_group(map, number))
		map->groups[number].overflow += change;
}

static pg_attribute_always_inline int32
insert_locked(BdMap *map, const BdPage *page, uint64 hash, int32 buffer)
{
	uint32 home = bd_map_scale(hash, map->group_count);
	uint32 number = home;
	uint32 free_lanes;
	uint32 preferred_lanes;
	uint32 slot;
	int32 existing = probe(map, page, hash, &slot);

	if (existing != BD_MAP_ABSENT)
		return existing;

	while ((free_lanes = bd_map_match(&map->groups[number], BD_MAP_FREE)) == 0)
	{
		number = next_group(map, number);
		if (number == home)
			return BD_MAP_PARTITION_FULL;
	}
	if (!take_room(map))
		return BD_MAP_FULL;

	preferred_lanes = free_lanes >> preferred_lane(hash) << preferred_lane(hash);
	free_lanes = preferred_lanes != 0 ? preferred_lanes : free_lanes;
	slot = bd_map_first_slot(number, free_lanes);
	map->slots[slot].page = *page;
	map->slots[slot].buffer = buffer;
	count_overflow(map, home, number, 1);
	pg_write_barrier(); /* the contents and the way to them, before the fingerprint (2, 3) */
	bd_map_set_fingerprint(&map->groups[number], pg_rightmost_one_pos32(free_lanes),
						   bd_map_fingerprint(hash));

	if (map->links != NULL)
		bd_map_list_add(map, slot);
	return BD_MAP_ABSENT;
}

/* Room may have slipped past a search of the stripes.  With every lock held it stands still (6). */
static pg_noinline int32
insert_if_not_really_full(BdMap *map, const BdPage *page, uint64 hash, int32 buffer)
{
	int32 result;

	for (uint32 partition = 0; partition < map->partitions; partition++)
		bd_host_lock(map->locks, partition, true);
	result = insert_locked(map, page, hash, buffer);
	for (uint32 partition = map->partitions; partition > 0; partition--)
		bd_host_unlock(map->locks, partition - 1);
	return result;
}

int32
bd_map_insert(BdMap *map, const BdPage *page, int32 buffer)
{
	uint64 hash = bd_map_hash(page);
	uint32 partition = lock_for_writing(map, hash, true);
	int32 result = insert_locked(map, page, hash, buffer);

	bd_host_unlock(map->locks, partition);
	if (unlikely(result == BD_MAP_FULL))
		return insert_if_not_really_full(map, page, hash, buffer);
	return result;
}

static pg_attribute_always_inline void
delete_locked(BdMap *map, uint32 slot, uint64 hash)
{
	uint32 number = slot / BD_MAP_LANES;
	BdMapGroup *group = &map->groups[number];

	if (map->links != NULL)
		bd_map_list_remove(map, slot);

	bd_map_set_fingerprint(group, (int) (slot % BD_MAP_LANES), BD_MAP_FREE);
	pg_write_barrier(); /* the entry is gone before the version or the way to it change (2, 4) */
	pg_atomic_write_u32(&group->version, pg_atomic_read_u32(&group->version) + 1);
	count_overflow(map, bd_map_scale(hash, map->group_count), number, -1);

	/* Also a full barrier, which puts the version before any reuse of the slot (4). */
	pg_atomic_fetch_add_u32(&map->shared->stripes[map->stripe].room, 1);
}

/* Removes the entry in a slot.  The caller holds the partition's lock. */
void
bd_map_free_slot(BdMap *map, uint32 slot)
{
	delete_locked(map, slot, bd_map_hash(&map->slots[slot].page));
}

int32
bd_map_delete(BdMap *map, const BdPage *page)
{
	uint64 hash = bd_map_hash(page);
	uint32 partition = lock_for_writing(map, hash, false);
	uint32 slot = BD_MAP_NO_SLOT;
	int32 buffer = probe(map, page, hash, &slot);

	if (buffer != BD_MAP_ABSENT)
		delete_locked(map, slot, hash);
	bd_host_unlock(map->locks, partition);
	return buffer;
}

int
bd_map_read_group(BdMap *map, uint32 group, BdMapEntry entries[BD_MAP_LANES])
{
	uint32 partition = bd_map_partition_of(map, group);
	int count = 0;

	bd_host_lock(map->locks, partition, false);
	for (uint32 lanes = bd_map_used_lanes(&map->groups[group]); lanes != 0; lanes &= lanes - 1)
		entries[count++] = map->slots[bd_map_first_slot(group, lanes)];
	bd_host_unlock(map->locks, partition);
	return count;
}

uint32
bd_map_entries(const BdMap *map)
{
	uint64 room = 0;

	for (int i = 0; i < STRIPES; i++)
		room += pg_atomic_read_u32(&map->shared->stripes[i].room);
	return map->capacity - (uint32) Min(room, map->capacity);
}

uint32
bd_map_max_probe(const BdMap *map)
{
	uint32 longest = 1;

	for (uint32 home = 0; home < map->group_count; home++)
	{
		uint32 number = home;
		uint32 length = 1;

		while (map->groups[number].overflow != 0 && (number = next_group(map, number)) != home)
			length++;
		longest = Max(longest, length);
		if (home % 65536 == 0)
			bd_host_check_interrupts();
	}
	return longest;
}
