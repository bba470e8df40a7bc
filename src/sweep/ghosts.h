/*
 * ghosts.h
 *		Remembers evicted pages in order, to tell how much larger a pool would have kept one.
 *
 * A ghost is a page's hash.  All zeros is an empty list.  Usable without a backend.
 */
#ifndef BD_GHOSTS_H
#define BD_GHOSTS_H

/* A ghost is forgotten only once at least this many are younger. */
#define BD_GHOSTS_KEPT 16384

#define BD_GHOST_LOG (2 * BD_GHOSTS_KEPT)
#define BD_GHOST_GROUP 1024

typedef struct BdGhosts
{
	uint32 used; /* places in the log */
	uint32 live;
	uint16 live_in_group[BD_GHOST_LOG / BD_GHOST_GROUP];
	uint64 live_bits[BD_GHOST_LOG / 64];
	uint32 log[BD_GHOST_LOG]; /* oldest first; a ghost that was taken stays, without its bit */
	uint16 index[2 * BD_GHOST_LOG]; /* open addressing: a place in the log plus one */
} BdGhosts;

/* Starts fetching what adding or taking these keys will read, so that the misses overlap. */
extern void bd_ghosts_prefetch(const BdGhosts *ghosts, const uint32 *keys, int count);

/* Makes a page the youngest ghost. */
extern void bd_ghosts_add(BdGhosts *ghosts, uint32 key);

/* Removes a ghost and returns how many are younger, or returns -1 if there is no such ghost. */
extern int bd_ghosts_take(BdGhosts *ghosts, uint32 key);

#endif /* BD_GHOSTS_H */
