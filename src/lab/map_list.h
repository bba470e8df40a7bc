/*
 * map_list.h
 *		The mapping table's optional lists of each relation's entries.  For the table's own files.
 */
#ifndef BD_MAP_LIST_H
#define BD_MAP_LIST_H

#include "lab/map.h"

extern uint64 bd_map_list_size(uint64 groups);
extern void bd_map_list_attach(BdMap *map, void *memory);
extern void bd_map_list_init_group(BdMap *map, uint32 group);

/* For these the caller holds the partition's exclusive lock, and the slot holds its page. */
extern void bd_map_list_add(BdMap *map, uint32 slot);
extern void bd_map_list_remove(BdMap *map, uint32 slot);

/* A slot of that partition with a page of the relation, or BD_MAP_NO_SLOT.  Under its lock. */
extern uint32 bd_map_list_any(BdMap *map, uint32 partition, const BdRelation *relation);

/* Needs no lock.  False means that the partition had no page of the relation a moment ago. */
extern bool bd_map_list_may_hold(BdMap *map, uint32 partition, const BdRelation *relation);

#endif /* BD_MAP_LIST_H */
