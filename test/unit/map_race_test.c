/*
 * map_race_test.c
 *		The mapping table's lookups against writers: in chosen orders, then in real processes.
 *
 * Both are also run with the version check removed, and must then go wrong.
 */
#include "postgres.h"

#include <sched.h>

#include "common/pg_prng.h"

#include "map_under_test.h"
#include "tap.h"

static BdMap map;

/* Chosen interleavings: a writer runs in the middle of a lookup, on a handle of its own. */

static BdPage wanted;
static BdPage other;
static int interruptions;

static void
write_during_lookup(Step step, void (*write)(BdMap *writer))
{
	void (*hook)(Step step) = at_step;
	BdMap writer = map;

	if (step != STEP_PAGE_MATCHED || interruptions == 0 || host_locks_held > 0)
		return;
	interruptions--;
	at_step = NULL;
	write(&writer);
	at_step = hook;
}

static void
reuse_slot(BdMap *writer)
{
	bd_map_delete(writer, &wanted);
	bd_map_insert(writer, &other, 666);
}

static void
churn_neighbour(BdMap *writer)
{
	bd_map_insert(writer, &other, 666);
	bd_map_delete(writer, &other);
}

static void
step_reusing_slot(Step step)
{
	write_during_lookup(step, reuse_slot);
}

static void
step_churning_neighbour(Step step)
{
	write_during_lookup(step, churn_neighbour);
}

/* Looks up a page mapped to buffer 7, which "displaced" puts beyond its home group. */
static int32
interrupted_lookup(void (*hook)(Step step), int times, bool displaced, bool version_check)
{
	uint32 block = 0;
	int32 buffer;

	make_private_map(&map, 64, false);
	for (int i = 0; displaced && i < BD_MAP_LANES; i++)
	{
		BdPage filler = page_at_home(&map, 0, 1, &block);

		bd_map_insert(&map, &filler, 0);
	}
	wanted = page_at_home(&map, 0, 1, &block);
	do
		other = page_at_home(&map, 0, 1, &block);
	while (preferred_lane(bd_map_hash(&other)) != preferred_lane(bd_map_hash(&wanted)));
	bd_map_insert(&map, &wanted, 7);

	set_version_check(&map, version_check);
	interruptions = times;
	host_shared_locks = 0;
	at_step = hook;
	buffer = bd_map_lookup(&map, &wanted);
	at_step = NULL;
	set_version_check(&map, true);
	free(map.shared);
	return buffer;
}

static void
test_interleavings(bool displaced)
{
	const char *where = displaced ? "displaced" : "at home";

	tap_ok(interrupted_lookup(step_reusing_slot, 1, displaced, true) == BD_MAP_ABSENT &&
			   map.retries == 1,
		   "%s: a slot reused in mid-lookup is noticed", where);
	tap_ok(interrupted_lookup(step_reusing_slot, 1, displaced, false) == 666,
		   "%s: without the version check, the wrong buffer is returned", where);
	tap_ok(interrupted_lookup(step_churning_neighbour, 2, displaced, true) == 7 &&
			   map.retries == 2 && map.fallbacks == 0 && host_shared_locks == 0,
		   "%s: two collisions are two retries, and take no lock", where);
	tap_ok(interrupted_lookup(step_churning_neighbour, 1000, displaced, true) == 7 &&
			   map.retries == 1000 - (uint64) interruptions && map.fallbacks == 1 &&
			   host_shared_locks == 1,
		   "%s: endless collisions fall back to the shared lock", where);
}

/*
 * Real processes.  Writers churn a small table, kept at its capacity and crowded into a few homes.
 * Each page has an epoch that advances before and after a write, so a reader knows the truth
 * whenever the epoch is even, and the same before and after its lookup.
 */

#define WRITERS 2
#define READERS 2
#define CAPACITY 256
#define PAGES (2 * CAPACITY)
#define STEADY_PAGES 32 /* never deleted */

/* A page is absent, being inserted, present or being deleted, as its epoch modulo 4. */
#define EPOCH_ABSENT 0
#define EPOCH_PRESENT 2

typedef struct Stress
{
	pg_atomic_uint32 epochs[PAGES];
	pg_atomic_uint32 readers_done;
	pg_atomic_uint32 wrong_buffers;
	pg_atomic_uint32 wrong_answers; /* a known page missed, or a known absence found */
	pg_atomic_uint32 failed_writes;
	pg_atomic_uint64 known_lookups;
	pg_atomic_uint64 retries;
} Stress;

static Stress *stress;
static BdPage pages[PAGES];
static bool checking_versions;
static pg_prng_state prng;

/* Widens the windows that matter, so that races happen even on one CPU. */
static void
step_dawdling(Step step)
{
	if (pg_prng_uint32(&prng) % (step == STEP_PAGE_MATCHED ? 512 : 8192) == 0)
		sched_yield();
}

static void
toggle(uint32 number, bool insert)
{
	int32 result;

	pg_atomic_fetch_add_u32(&stress->epochs[number], 1);
	if (insert)
		result = bd_map_insert(&map, &pages[number], (int32) number);
	else if (pg_prng_uint32(&prng) % 16 != 0)
		result = bd_map_delete(&map, &pages[number]);
	else if ((pg_prng_bool(&prng) ? bd_map_drop_by_list
								  : bd_map_drop_by_scan)(&map, &pages[number].relation) == 1)
		result = (int32) number;
	else
		result = BD_MAP_ABSENT;
	if (result != (insert ? BD_MAP_ABSENT : (int32) number))
		pg_atomic_fetch_add_u32(&stress->failed_writes, 1);
	pg_atomic_fetch_add_u32(&stress->epochs[number], 1);
}

/* Pages come in pairs, of which one is present.  A writer swaps those of its own pairs. */
static void
write_until_readers_finish(uint32 writer)
{
	while (pg_atomic_read_u32(&stress->readers_done) < READERS)
	{
		uint32 pair = (uint32) pg_prng_uint64_range(&prng, STEADY_PAGES, CAPACITY - 1);
		uint32 present = 2 * pair;

		if (pair % WRITERS != writer)
			continue;
		if (pg_atomic_read_u32(&stress->epochs[present]) % 4 != EPOCH_PRESENT)
			present++;
		toggle(present, false);
		if (pg_prng_bool(&prng))
			bd_map_return_room(&map);
		toggle(present ^ 1, true);
		if (pg_prng_uint32(&prng) % 256 == 0)
			sched_yield();
	}
}

static bool
reader_has_seen_enough(uint64 known)
{
	if (!checking_versions)
		return pg_atomic_read_u32(&stress->wrong_buffers) > 0;
	return known >= 500000 && map.retries >= 200;
}

static void
read_and_check(void)
{
	uint64 known = 0;

	while (!reader_has_seen_enough(known))
	{
		uint32 number = pg_prng_uint32(&prng) % PAGES;
		uint32 epoch = pg_atomic_read_u32(&stress->epochs[number]);
		int32 buffer;

		pg_memory_barrier();
		buffer = bd_map_lookup(&map, &pages[number]);
		pg_memory_barrier();

		if (buffer != BD_MAP_ABSENT && buffer != (int32) number)
			pg_atomic_fetch_add_u32(&stress->wrong_buffers, 1);
		if (epoch % 2 == 0 && pg_atomic_read_u32(&stress->epochs[number]) == epoch)
		{
			known++;
			if ((buffer != BD_MAP_ABSENT) != (epoch % 4 == EPOCH_PRESENT))
				pg_atomic_fetch_add_u32(&stress->wrong_answers, 1);
		}
	}
	pg_atomic_fetch_add_u64(&stress->known_lookups, known);
	pg_atomic_fetch_add_u64(&stress->retries, map.retries);
	pg_atomic_fetch_add_u32(&stress->readers_done, 1);
}

static void
stress_process(int number)
{
	pg_prng_seed(&prng, number);
	at_step = step_dawdling;
	if (number < WRITERS)
		write_until_readers_finish(number);
	else
	{
		set_version_check(&map, checking_versions);
		read_and_check();
	}
}

static bool
run_stress(bool version_check)
{
	uint32 block = 0;

	stress = host_shared_memory(sizeof(Stress));
	make_map(&map, host_shared_memory(bd_map_size(CAPACITY, true)), CAPACITY, true);
	for (uint32 number = 0; number < PAGES; number++)
	{
		/* A pair shares its home, and every page is a relation. */
		pages[number] = page_at_home(&map, number / 2 % 6, number, &block);
		pg_atomic_init_u32(&stress->epochs[number], EPOCH_ABSENT);
	}

	/* Backwards, so that the steady pages are among the displaced. */
	for (uint32 pair = CAPACITY; pair > 0; pair--)
		toggle(2 * (pair - 1), true);

	checking_versions = version_check;
	return host_run_processes(WRITERS + READERS, stress_process);
}

int
main(void)
{
	test_interleavings(false);
	test_interleavings(true);

	tap_ok(run_stress(true), "readers and writers finish");
	tap_ok(pg_atomic_read_u32(&stress->wrong_buffers) == 0,
		   "no wrong buffer, despite " UINT64_FORMAT " collisions",
		   pg_atomic_read_u64(&stress->retries));
	tap_ok(pg_atomic_read_u32(&stress->wrong_answers) == 0,
		   "no wrong answer in " UINT64_FORMAT " lookups whose answer was known",
		   pg_atomic_read_u64(&stress->known_lookups));
	tap_ok(pg_atomic_read_u32(&stress->failed_writes) == 0,
		   "every write worked, in a table with no room to spare");
	tap_ok(bd_map_entries(&map) == CAPACITY && structure_is_sound(&map), "the table is sound");

	tap_ok(run_stress(false) && pg_atomic_read_u32(&stress->wrong_buffers) > 0,
		   "without the version check, the same test gets a wrong buffer");
	return tap_done();
}
