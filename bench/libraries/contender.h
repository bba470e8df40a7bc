/*
 * contender.h
 *		A hash table in the library benchmark.
 *
 * All get the same pages and the same hash function, which is inside the timing.  Each is asked to
 * make room for its entries beforehand, and is read through its interface for concurrent use.
 */
#ifndef BD_CONTENDER_H
#define BD_CONTENDER_H

#ifndef BD_STANDALONE
#define BD_STANDALONE
#endif
#include "lab/map.h"

typedef struct Contender
{
	const char *name;

	/* Maps each page to its position.  The array outlives the table. */
	void *(*create)(const BdPage *pages, uint32 count);

	/* Returns 0 if each page has the buffer expected, which may be BD_MAP_ABSENT. */
	int32 (*look_up)(void *table, const BdPage *pages, const int32 *expected, uint32 count);
} Contender;

extern const Contender bd_lab_contender;
extern const Contender bd_ck_contender;
extern const Contender bd_cuckoo_contender;
extern const Contender bd_boost_contender;

#endif /* BD_CONTENDER_H */
