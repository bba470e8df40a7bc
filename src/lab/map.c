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

#define COLLIDED (-4)

/* Followed by the groups, the slots and the relation lists. */
typedef struct BdMapShared
{
	pg_atomic_uint32 room; /* for entries, not counting what handles hold (6) */
	uint32 capacity;
	bool relation_list;
} BdMapShared;

/* A slot, in the form that spares a delete a division. */
typedef struct Place
{
	uint32 group;
	uint32 lane;
} Place;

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
bd_map_attach(BdMap *map, void *memory, BdLocks *locks)
{
	BdMapShared *shared = memory;

	memset(map, 0, sizeof(*map));
	map->shared = shared;
	map->locks = locks;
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
	pg_atomic_init_u32(&shared->room, capacity);

	bd_map_attach(&map, memory, NULL);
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
 * Follows a page's whole probe, with or without the lock.  Returns the buffer and sets *place, or
 * returns BD_MAP_ABSENT, or COLLIDED if a delete got in the way, which the lock rules out.  The
 * barriers are those of bd_map_lookup().
 */
static pg_attribute_always_inline int32
probe(BdMap *map, const BdPage *page, uint64 hash, Place *place)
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
			const BdMapEntry *entry = &map->slots[bd_map_first_slot(number, lanes)];

			if (likely(bd_page_equal(&entry->page, page)))
			{
				int32 buffer = entry->buffer;

				*place = (Place){number, pg_rightmost_one_pos32(lanes)};
				pg_read_barrier(); /* if the slot was reused, see the version that says so (4) */
				return pg_atomic_read_u32(&group->version) == version ? buffer : COLLIDED;
			}
		}
		if (likely(group->overflow == 0))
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
	Place place;
	int32 buffer;

	for (int tries = 0; tries < BD_MAP_TRIES; tries++)
	{
		buffer = probe(map, page, hash, &place);
		if (likely(buffer != COLLIDED))
			return buffer;
		map->retries++;
	}

	map->fallbacks++;
	partition = bd_map_partition_of(map, bd_map_scale(hash, map->group_count));
	bd_host_lock(map->locks, partition, false);
	buffer = probe(map, page, hash, &place);
	bd_host_unlock(map->locks, partition);
	return buffer;
}

/* Takes room for one entry: our own, or else the table's (6). */
static inline bool
take_room(BdMap *map)
{
	uint32 room;

	if (map->own_room > 0)
	{
		map->own_room--;
		return true;
	}
	room = pg_atomic_read_u32(&map->shared->room);
	while (room > 0 && !pg_atomic_compare_exchange_u32(&map->shared->room, &room, room - 1))
		;
	return room > 0;
}

void
bd_map_return_room(BdMap *map)
{
	if (map->own_room > 0)
		pg_atomic_fetch_add_u32(&map->shared->room, (int32) map->own_room);
	map->own_room = 0;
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
	Place place;
	int32 existing = probe(map, page, hash, &place);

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

int32
bd_map_insert(BdMap *map, const BdPage *page, int32 buffer)
{
	uint64 hash = bd_map_hash(page);
	uint32 partition = lock_for_writing(map, hash, true);
	int32 result = insert_locked(map, page, hash, buffer);

	bd_host_unlock(map->locks, partition);
	return result;
}

static pg_attribute_always_inline void
delete_locked(BdMap *map, Place place, uint64 hash)
{
	BdMapGroup *group = &map->groups[place.group];

	if (map->links != NULL)
		bd_map_list_remove(map, place.group * BD_MAP_LANES + place.lane);

	bd_map_set_fingerprint(group, place.lane, BD_MAP_FREE);
	pg_write_barrier(); /* the entry is gone before the version or the way to it change (2, 4) */
	pg_atomic_write_u32(&group->version, pg_atomic_read_u32(&group->version) + 1);
	count_overflow(map, bd_map_scale(hash, map->group_count), place.group, -1);
	map->own_room++;

	/* Whoever reuses the slot must first get the lock, which puts the version before that (4). */
}

/* Removes the entry in a slot.  The caller holds the partition's lock. */
void
bd_map_free_slot(BdMap *map, uint32 slot)
{
	Place place = {slot / BD_MAP_LANES, slot % BD_MAP_LANES};

	delete_locked(map, place, bd_map_hash(&map->slots[slot].page));
}

int32
bd_map_delete(BdMap *map, const BdPage *page)
{
	uint64 hash = bd_map_hash(page);
	uint32 partition = lock_for_writing(map, hash, false);
	Place place = {0};
	int32 buffer = probe(map, page, hash, &place);

	if (buffer != BD_MAP_ABSENT)
		delete_locked(map, place, hash);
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
	return map->capacity - pg_atomic_read_u32(&map->shared->room) - map->own_room;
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
