/*
 * map_mirror.h
 *		Copies the live pool into the lab's mapping table, and compares the two.
 */
#ifndef BD_MAP_MIRROR_H
#define BD_MAP_MIRROR_H

#include "lab/map.h"

/*
 * Returns the first "limit" pages of the pool, or all if there are fewer, in order of buffer.
 * Buffers are numbered from 1.  A page that moves meanwhile may be listed twice.
 */
extern BdMapEntry *bd_copy_pool(uint32 limit, uint32 *count);

#endif /* BD_MAP_MIRROR_H */
