/*
 * map.h
 *		The experimental mapping table: from a page to a buffer, with lookups that take no lock.
 *
 * The table is an array of groups.  A group is one cache line that holds a 16-bit fingerprint for
 * each of its 28 slots; the slots themselves, 24 bytes of page and buffer, are in a second array.
 * A page's hash names its home group.  A lookup compares all of that group's fingerprints at once,
 * so a miss nearly always reads one line, from an array a twelfth the size of the table, and a hit
 * reads that line and one slot.  A full table has 16 entries to a group, which keeps it smaller
 * than the server's dynahash and lets under two groups in a hundred overflow.
 *
 * Groups are dealt out in turn to at most 128 partitions, each with a lock for writers.  An insert
 * that finds its home full goes on to the partition's next group, and adds one to the overflow
 * count of each group that it passes.  Deleting that entry takes those ones back.  So there are no
 * tombstones, and a table that has churned for ever stays as fast as one that has churned a little.
 *
 * Invariants:
 *
 * 1. An entry never moves.  While it is present, its slot and its fingerprint do not change.
 * 2. While an entry is present, each group from its home up to, but not including, its own has an
 *	  overflow count above zero.
 * 3. A slot is written only while its fingerprint is BD_MAP_FREE, and the new fingerprint becomes
 *	  visible after the slot's contents.
 * 4. A delete frees the fingerprint, then advances the group's version, and both become visible,
 *	  in that order, before the slot is written again.
 * 5. A group, its slots and their list links are written only under the exclusive lock of its
 *	  partition, and a probe never leaves its partition.
 * 6. The entries, the table's spare room and the room that handles hold add up to the capacity.
 *	  A delete leaves its room with the handle, as a backend keeps the buffer that it has emptied.
 *	  So evicting one page for another touches no shared count.
 *
 * A page that is present throughout a lookup is never missed.  By 1 and 2, nothing that leads the
 * lookup to it changes meanwhile, whatever order the CPU reads in.  So a miss needs no validation.
 *
 * A wrong buffer is never returned.  A hit reads the version, the fingerprints, the slot and the
 * version again, with read barriers between.  By 3, the slot is no older than the fingerprint that
 * was seen.  If any byte of it was newer, the slot was freed and reused, and by 4 the second
 * version shows that delete.  The first cannot have shown it too, for then, by 4 again, the old
 * fingerprint would not have been seen.  So equal versions mean that the slot was read whole.
 *
 * Unlike a sequence lock, the version has no "busy" state.  A writer that loses its CPU halfway
 * holds up no reader, and a lookup is repeated only if a delete from the same group overtook it.
 * After BD_MAP_TRIES such collisions it takes the partition's lock in shared mode.
 *
 * Harmless races: a lookup may compare a slot that is being written, and discards what it read.
 * A reader that slept through an exact multiple of 2^32 deletes from one group would be deceived;
 * like every user of a 32-bit sequence count, we accept that.
 *
 * Nothing here needs a backend: see host.h.  The shared memory holds no pointers.
 */
#ifndef BD_MAP_H
#define BD_MAP_H

#include "port/pg_bitutils.h"

#include "lab/host.h"
#include "lab/map_group.h"

#define BD_MAP_MAX_CAPACITY (1 << 30) /* as many as shared_buffers can be */
#define BD_MAP_MAX_PARTITIONS 128
#define BD_MAP_FORKS 4
#define BD_MAP_TRIES 4
#define BD_MAP_NO_SLOT PG_UINT32_MAX

/* Results that are not a buffer. */
#define BD_MAP_ABSENT (-1)
#define BD_MAP_FULL (-2)
#define BD_MAP_PARTITION_FULL (-3) /* takes pages picked to collide */

typedef struct BdMapEntry
{
	BdPage page;
	int32 buffer; /* not negative */
} BdMapEntry;

typedef enum BdDropMethod
{
	BD_DROP_FULL_SCAN,
	BD_DROP_TARGETED,
	BD_DROP_RELATION_LIST
} BdDropMethod;

#define BD_DROP_METHODS (BD_DROP_RELATION_LIST + 1)

extern const char *const bd_drop_methods[BD_DROP_METHODS];

/* One process's handle on a table. */
typedef struct BdMap
{
	BdMapGroup *groups;
	BdMapEntry *slots;
	uint32 group_count;
	uint32 partitions; /* a power of two */
	uint32 capacity;
	uint32 own_room;
	struct BdMapShared *shared;
	BdLocks *locks;

	/* The relation lists (map_list.c), or NULL. */
	struct BdMapLink *links;
	uint32 *heads;

	/* What this process's lookups ran into.  Private, since lookups write no shared memory. */
	uint64 retries;
	uint64 fallbacks;
} BdMap;

/* Setting up.  The memory must be aligned to a cache line; the caller provides the locks. */
extern uint32 bd_map_partitions(uint32 capacity);
extern uint64 bd_map_size(uint32 capacity, bool relation_list);
extern void bd_map_init(void *memory, uint32 capacity, bool relation_list);
extern void bd_map_attach(BdMap *map, void *memory, BdLocks *locks);

/* Returns BD_MAP_ABSENT if it added the page, else the buffer already mapped, or a "full" code. */
extern int32 bd_map_insert(BdMap *map, const BdPage *page, int32 buffer);

/* Returns the buffer that was mapped, or BD_MAP_ABSENT. */
extern int32 bd_map_delete(BdMap *map, const BdPage *page);

/* Lets others use the room left by this handle's deletes and drops (6). */
extern void bd_map_return_room(BdMap *map);

/* Copies the entries of one group, and returns how many. */
extern int bd_map_read_group(BdMap *map, uint32 group, BdMapEntry entries[BD_MAP_LANES]);

/* Room held by other handles counts as entries.  A probe's length is counted in groups. */
extern uint32 bd_map_entries(const BdMap *map);
extern uint32 bd_map_max_probe(const BdMap *map);

/*
 * Removing a relation (map_drop.c).  Each returns the entries removed; pages added meanwhile may
 * stay.  A scan for a NULL relation removes everything.
 */
extern uint64 bd_map_drop_by_scan(BdMap *map, const BdRelation *relation);
extern uint64 bd_map_drop_by_lookups(BdMap *map, const BdRelation *relation,
									 const uint32 blocks[BD_MAP_FORKS]);
extern uint64 bd_map_drop_by_list(BdMap *map, const BdRelation *relation);

/* For the table's own files. */
extern int32 bd_map_lookup_slowly(BdMap *map, const BdPage *page);
extern void bd_map_free_slot(BdMap *map, uint32 slot);

static inline uint32
bd_map_partition_of(const BdMap *map, uint32 group)
{
	return group & (map->partitions - 1);
}

static inline uint32
bd_map_first_slot(uint32 group, uint32 lanes)
{
	return group * BD_MAP_LANES + pg_rightmost_one_pos32(lanes);
}

/*
 * Returns the page's buffer, or BD_MAP_ABSENT.
 *
 * This much settles 98 lookups in 100.  It is kept short so that the CPU can look past it, and
 * overlap its cache misses with whatever follows.
 */
static pg_attribute_always_inline int32
bd_map_lookup(BdMap *map, const BdPage *page)
{
	uint64 hash = bd_map_hash(page);
	uint32 home = bd_map_scale(hash, map->group_count);
	BdMapGroup *group = &map->groups[home];
	uint32 version = pg_atomic_read_u32(&group->version);
	uint32 lanes;

	pg_read_barrier(); /* see no fingerprint that this version's delete freed (4) */
	lanes = bd_map_match(group, bd_map_fingerprint(hash));
	if (lanes != 0)
	{
		const BdMapEntry *entry = &map->slots[bd_map_first_slot(home, lanes)];

		pg_read_barrier(); /* see the contents that the fingerprint published (3) */
		if (likely(bd_page_equal(&entry->page, page)))
		{
			int32 buffer = entry->buffer;

			pg_read_barrier(); /* if the slot was reused, see the version that says so (4) */
			if (likely(pg_atomic_read_u32(&group->version) == version))
				return buffer;
			map->retries++;
		}
	}
	else if (likely(group->overflow == 0))
		return BD_MAP_ABSENT;

	return bd_map_lookup_slowly(map, page);
}

#endif /* BD_MAP_H */
