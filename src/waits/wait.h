/*
 * wait.h
 *		One wait, or one sample's share of a wait, on its way to the tables.
 */
#ifndef BD_WAIT_H
#define BD_WAIT_H

#include "server/page.h"
#include "server/query.h"

/* How a figure was got.  A total has the bits of all that went into it. */
#define BD_EXACT 0x01
#define BD_SAMPLED 0x02
#define BD_INFERRED 0x04 /* counted exactly, but the page was read from a hint */
#define BD_ANY_SOURCE (BD_EXACT | BD_SAMPLED | BD_INFERRED)

typedef struct BdWait
{
	uint64 ns;
	BdQuery query;
	uint32 event;
	BdPage page;
	bool has_page;
	bool exclusive;
	bool continued; /* an earlier sample has counted this wait */
	uint8 source;
} BdWait;

#endif /* BD_WAIT_H */
