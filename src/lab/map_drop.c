/*
 * map_drop.c
 *		Three ways to remove a relation from the mapping table.
 *
 * Each looks without a lock first, as the server's own scan does.  That cannot overlook a page that
 * is present throughout (invariant 1 in map.h), and whatever it finds is checked under the lock.
 */
#include "postgres.h"

#include "lab/map.h"
#include "lab/map_list.h"

/* Groups, blocks or entries between checks for interrupts. */
#define STEPS_PER_CHECK 1024

const char *const bd_drop_methods[BD_DROP_METHODS] = {"full_scan", "targeted", "relation_list"};

static inline uint32
lanes_of_relation(BdMap *map, uint32 group, const BdRelation *relation)
{
	uint32 used = bd_map_used_lanes(&map->groups[group]);
	uint32 found = 0;

	if (relation == NULL)
		return used;
	for (; used != 0; used &= used - 1)
	{
		const BdRelation *candidate = &map->slots[bd_map_first_slot(group, used)].page.relation;

		if (candidate->relfilenode == relation->relfilenode &&
			bd_relation_equal(candidate, relation))
			found |= used & -used;
	}
	return found;
}

uint64
bd_map_drop_by_scan(BdMap *map, const BdRelation *relation)
{
	uint64 removed = 0;

	for (uint32 group = 0; group < map->group_count; group++)
	{
		uint32 partition = bd_map_partition_of(map, group);

		if (group % STEPS_PER_CHECK == 0)
			bd_host_check_interrupts();
		if (lanes_of_relation(map, group, relation) == 0)
			continue;

		bd_host_lock(map->locks, partition, true);
		for (uint32 lanes = lanes_of_relation(map, group, relation); lanes != 0; lanes &= lanes - 1)
		{
			bd_map_free_slot(map, bd_map_first_slot(group, lanes));
			removed++;
		}
		bd_host_unlock(map->locks, partition);
	}
	return removed;
}

uint64
bd_map_drop_by_lookups(BdMap *map, const BdRelation *relation, const uint32 blocks[BD_MAP_FORKS])
{
	uint64 removed = 0;

	for (int fork = 0; fork < BD_MAP_FORKS; fork++)
	{
		for (uint32 block = 0; block < blocks[fork]; block++)
		{
			BdPage page = {*relation, fork, block};

			if (block % STEPS_PER_CHECK == 0)
				bd_host_check_interrupts();
			if (bd_map_lookup(map, &page) != BD_MAP_ABSENT &&
				bd_map_delete(map, &page) != BD_MAP_ABSENT)
				removed++;
		}
	}
	return removed;
}

/* Removes at most STEPS_PER_CHECK entries, so that the lock is not held for long. */
static uint32
drop_from_partition(BdMap *map, uint32 partition, const BdRelation *relation)
{
	uint32 removed = 0;
	uint32 slot;

	bd_host_lock(map->locks, partition, true);
	while (removed < STEPS_PER_CHECK &&
		   (slot = bd_map_list_any(map, partition, relation)) != BD_MAP_NO_SLOT)
	{
		bd_map_free_slot(map, slot);
		removed++;
	}
	bd_host_unlock(map->locks, partition);
	return removed;
}

uint64
bd_map_drop_by_list(BdMap *map, const BdRelation *relation)
{
	uint64 removed = 0;

	for (uint32 partition = 0; partition < map->partitions; partition++)
	{
		uint32 step = STEPS_PER_CHECK;

		while (step == STEPS_PER_CHECK && bd_map_list_may_hold(map, partition, relation))
		{
			bd_host_check_interrupts();
			step = drop_from_partition(map, partition, relation);
			removed += step;
		}
	}
	return removed;
}
