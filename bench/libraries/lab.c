/*
 * lab.c
 *		The lab's mapping table, as a contender.
 */
#include "postgres.h"

#include "contender.h"

/* One thread fills the table before any reads it, so nothing needs a lock. */
void
bd_host_lock(BdLocks *locks, uint32 number, bool exclusive)
{
}

void
bd_host_unlock(BdLocks *locks, uint32 number)
{
}

void
bd_host_check_interrupts(void)
{
}

static void *
create(const BdPage *pages, uint32 count)
{
	BdMap *map = malloc(sizeof(BdMap));
	void *memory;

	if (map == NULL || posix_memalign(&memory, PG_CACHE_LINE_SIZE, bd_map_size(count, false)) != 0)
		abort();
	bd_map_init(memory, count, false);
	bd_map_attach(map, memory, NULL);
	for (uint32 i = 0; i < count; i++)
		bd_map_insert(map, &pages[i], (int32) i);
	return map;
}

static int32
look_up(void *table, const BdPage *pages, const int32 *expected, uint32 count)
{
	int32 wrong = 0;

	for (uint32 i = 0; i < count; i++)
		wrong |= bd_map_lookup(table, &pages[i]) ^ expected[i];
	return wrong;
}

const Contender bd_lab_contender = {"buffer_diag", create, look_up};
