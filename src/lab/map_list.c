/*
 * map_list.c
 *		The mapping table's optional lists of each relation's entries.
 *
 * A relation has one doubly linked list in each partition where it has pages.  A page's partition
 * depends on its relation and its block, so one busy relation spreads over all the locks, and the
 * lock that an insert or delete holds anyway guards its list as well.
 *
 * The first slot of a list stands for the relation: a small hash table of heads in each partition
 * chains these first slots.  So nothing is allocated, and the lists cannot run out of room however
 * many relations there are.
 */
#include "postgres.h"

#include "lab/map_list.h"

#define HEADS_PER_GROUP 4

/* One for each slot. */
typedef struct BdMapLink
{
	uint32 previous; /* BD_MAP_NO_SLOT in the first slot of a list */
	uint32 next;
	uint32 next_relation; /* in a first slot: the next first slot under the same head */
} BdMapLink;

uint64
bd_map_list_size(uint64 groups)
{
	return groups * (BD_MAP_LANES * sizeof(BdMapLink) + HEADS_PER_GROUP * sizeof(uint32));
}

void
bd_map_list_attach(BdMap *map, void *memory)
{
	map->links = memory;
	map->heads = (uint32 *) (map->links + (Size) map->group_count * BD_MAP_LANES);
}

void
bd_map_list_init_group(BdMap *map, uint32 group)
{
	for (int i = 0; i < HEADS_PER_GROUP; i++)
		map->heads[group * HEADS_PER_GROUP + i] = BD_MAP_NO_SLOT;
}

/* A relation's heads in all partitions are adjacent, so that a drop reads few cache lines. */
static inline uint32 *
head_of(BdMap *map, uint32 partition, const BdRelation *relation)
{
	BdPage page = {.relation = *relation};
	uint32 rows = map->group_count * HEADS_PER_GROUP >> pg_rightmost_one_pos32(map->partitions);

	return &map->heads[bd_map_scale(bd_map_hash(&page), rows) * map->partitions + partition];
}

/* The link that leads to the relation's first slot, or the end of the chain if it has none. */
static inline uint32 *
link_to_first(BdMap *map, uint32 partition, const BdRelation *relation)
{
	uint32 *link = head_of(map, partition, relation);

	while (*link != BD_MAP_NO_SLOT &&
		   !bd_relation_equal(&map->slots[*link].page.relation, relation))
		link = &map->links[*link].next_relation;
	return link;
}

static inline uint32 *
link_to_first_of_slot(BdMap *map, uint32 slot)
{
	return link_to_first(map, bd_map_partition_of(map, slot / BD_MAP_LANES),
						 &map->slots[slot].page.relation);
}

void
bd_map_list_add(BdMap *map, uint32 slot)
{
	uint32 *to_first = link_to_first_of_slot(map, slot);
	BdMapLink *link = &map->links[slot];

	if (*to_first == BD_MAP_NO_SLOT)
	{
		link->previous = link->next = link->next_relation = BD_MAP_NO_SLOT;
		*to_first = slot;
		return;
	}

	/* Second place leaves the head alone, whose cache line other partitions share. */
	link->previous = *to_first;
	link->next = map->links[*to_first].next;
	map->links[*to_first].next = slot;
	if (link->next != BD_MAP_NO_SLOT)
		map->links[link->next].previous = slot;
}

void
bd_map_list_remove(BdMap *map, uint32 slot)
{
	const BdMapLink *link = &map->links[slot];

	if (link->next != BD_MAP_NO_SLOT)
		map->links[link->next].previous = link->previous;

	if (link->previous != BD_MAP_NO_SLOT)
		map->links[link->previous].next = link->next;
	else if (link->next == BD_MAP_NO_SLOT)
		*link_to_first_of_slot(map, slot) = link->next_relation;
	else
	{
		map->links[link->next].next_relation = link->next_relation;
		*link_to_first_of_slot(map, slot) = link->next;
	}
}

uint32
bd_map_list_any(BdMap *map, uint32 partition, const BdRelation *relation)
{
	return *link_to_first(map, partition, relation);
}

bool
bd_map_list_may_hold(BdMap *map, uint32 partition, const BdRelation *relation)
{
	return *(volatile uint32 *) head_of(map, partition, relation) != BD_MAP_NO_SLOT;
}
