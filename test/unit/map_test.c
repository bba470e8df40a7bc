/*
 * map_test.c
 *		The mapping table in one process: against a plain array, and at its edges.
 */
#include "postgres.h"

#include "common/pg_prng.h"

#include "map_under_test.h"
#include "tap.h"

#define RELATIONS 24
#define BLOCKS 96
#define PAGES (RELATIONS * BD_MAP_FORKS * BLOCKS)

static pg_prng_state prng;

static uint32
random_below(uint32 limit)
{
	return (uint32) pg_prng_uint64_range(&prng, 0, limit - 1);
}

/* Relations that differ in only one of their three oids, each in turn. */
static BdPage
model_page(uint32 number)
{
	uint32 relation = number / (BD_MAP_FORKS * BLOCKS);

	return (BdPage){{1663 + relation % 2, 5 + relation / 2 % 2, 16384 + relation / 4},
					(int32) (number / BLOCKS % BD_MAP_FORKS),
					number % BLOCKS};
}

static uint64
drop_somehow(BdMap *map, const BdRelation *relation)
{
	static const uint32 blocks[BD_MAP_FORKS] = {BLOCKS, BLOCKS, BLOCKS, BLOCKS};

	switch (random_below(map->links != NULL ? 4 : 2))
	{
		case 0:
			return bd_map_drop_by_scan(map, relation);
		case 1:
			return bd_map_drop_by_lookups(map, relation, blocks);
		default:
			return bd_map_drop_by_list(map, relation);
	}
}

/* The model: each page's buffer. */
static int32 model[PAGES];
static uint32 model_entries;
static uint32 refusals;

static bool
random_step(BdMap *map, const uint32 *universe, uint32 universe_size)
{
	uint32 number = universe[random_below(universe_size)];
	BdPage page = model_page(number);
	int32 expected = model[number];
	uint32 action = random_below(2000);

	if (random_below(4) == 0)
		bd_map_return_room(map);
	if (action < 1000)
	{
		int32 buffer = (int32) random_below(PG_INT32_MAX);

		if (expected == BD_MAP_ABSENT && model_entries == map->capacity)
		{
			expected = BD_MAP_FULL;
			refusals++;
		}
		else if (expected == BD_MAP_ABSENT)
		{
			model[number] = buffer;
			model_entries++;
		}
		return bd_map_insert(map, &page, buffer) == expected;
	}
	if (action < 1300)
	{
		model_entries -= expected != BD_MAP_ABSENT;
		model[number] = BD_MAP_ABSENT;
		return bd_map_delete(map, &page) == expected;
	}
	if (action == 1300)
	{
		uint32 first = number - number % (BD_MAP_FORKS * BLOCKS);
		uint32 dropped = 0;

		for (uint32 i = first; i < first + BD_MAP_FORKS * BLOCKS; i++)
		{
			dropped += model[i] != BD_MAP_ABSENT;
			model[i] = BD_MAP_ABSENT;
		}
		model_entries -= dropped;
		return drop_somehow(map, &page.relation) == dropped && structure_is_sound(map);
	}
	return bd_map_lookup(map, &page) == expected;
}

/* A crowded run uses only pages whose home is in the first half of the table. */
static void
test_against_model(uint32 capacity, bool relation_list, bool crowded)
{
	static uint32 universe[PAGES];
	uint32 universe_size = 0;
	uint32 longest = 0;
	bool agrees = true;
	BdMap map;

	pg_prng_seed(&prng, capacity * 4 + relation_list * 2 + crowded);
	make_private_map(&map, capacity, relation_list);
	model_entries = refusals = 0;
	for (uint32 number = 0; number < PAGES; number++)
	{
		BdPage page = model_page(number);

		model[number] = BD_MAP_ABSENT;
		if ((!crowded || bd_map_hash(&page) >> 63 == 0) && random_below(PAGES) < 6 * capacity + 30)
			universe[universe_size++] = number;
	}

	for (int step = 0; step < 60000 && agrees; step++)
	{
		agrees =
			random_step(&map, universe, universe_size) && bd_map_entries(&map) == model_entries;
		if (step % 1000 == 0)
			longest = Max(longest, bd_map_max_probe(&map));
	}
	for (uint32 number = 0; number < PAGES; number++)
	{
		BdPage page = model_page(number);

		agrees = agrees && bd_map_lookup(&map, &page) == model[number];
	}
	agrees = agrees && bd_map_drop_by_scan(&map, NULL) == model_entries && structure_is_sound(&map);

	tap_ok(agrees && refusals > 0 && (!crowded || longest > 2),
		   "capacity %u%s%s agrees with the model (%u refusals, probes up to %u)", capacity,
		   relation_list ? " with lists" : "", crowded ? " and crowding" : "", refusals, longest);
	free(map.shared);
}

static void
test_matching(void)
{
	/* Neighbours in value are what trips up arithmetic on several lanes at once. */
	static const uint16 values[] = {0, 1, 2, 0xff, 0x100, 0x101, 0x7fff, 0x8000, 0x8001, 0xffff};
	BdMapGroup group pg_attribute_aligned(64);
	bool same = true;

	memset(&group, 0, sizeof(group));
	pg_prng_seed(&prng, 1);
	for (int round = 0; round < 50000; round++)
	{
		uint16 wanted = round % 4 ? values[random_below(lengthof(values))] : random_below(65536);
		uint32 expected = 0;

		for (int lane = 0; lane < BD_MAP_LANES; lane++)
		{
			uint16 value = random_below(8) ? values[random_below(lengthof(values))] : wanted;

			bd_map_set_fingerprint(&group, lane, value);
			expected |= (uint32) (value == wanted) << lane;
		}
		pg_atomic_write_u32(&group.version, wanted * 0x10001U);
		group.overflow = wanted * 0x10001U;
		same = same && bd_map_match(&group, wanted) == expected &&
			   bd_map_match_portable(&group, wanted) == expected;
	}
	tap_ok(same, "SIMD and portable matching both agree with a plain loop");
}

static void
test_full_partition(void)
{
	BdMap map;
	BdPage page;
	uint32 block = 0;
	uint32 room;
	bool found = true;

	make_private_map(&map, 1024, true);
	room = map.group_count / map.partitions * BD_MAP_LANES;
	for (uint32 i = 0; i < room; i++)
	{
		page = page_at_home(&map, map.group_count - 1, 1, &block);
		bd_map_insert(&map, &page, (int32) i);
	}
	page = page_at_home(&map, map.group_count - 1, 1, &block);
	tap_ok(bd_map_insert(&map, &page, 0) == BD_MAP_PARTITION_FULL && bd_map_entries(&map) == room &&
			   structure_is_sound(&map),
		   "pages with one home fill their partition, and the next is refused");

	block = 0;
	for (uint32 i = 0; i < room; i++)
	{
		page = page_at_home(&map, map.group_count - 1, 1, &block);
		found = found && bd_map_lookup(&map, &page) == (int32) i;
	}
	tap_ok(found && bd_map_max_probe(&map) == map.group_count / map.partitions,
		   "all are found, around the end of the table");
	tap_ok(bd_map_drop_by_list(&map, &page.relation) == room && bd_map_max_probe(&map) == 1,
		   "removing them leaves no trace");
	free(map.shared);
}

static void
test_equal_fingerprints(void)
{
	BdPage first = make_page(1, 0, 0);
	BdPage twin = make_page(1, 0, 1);
	BdMap map;

	while (bd_map_fingerprint(bd_map_hash(&twin)) != bd_map_fingerprint(bd_map_hash(&first)))
		twin.block++;
	make_private_map(&map, 16, false);
	bd_map_insert(&map, &first, 1);
	tap_ok(bd_map_lookup(&map, &twin) == BD_MAP_ABSENT &&
			   bd_map_insert(&map, &twin, 2) == BD_MAP_ABSENT && bd_map_lookup(&map, &twin) == 2 &&
			   bd_map_delete(&map, &twin) == 2 && bd_map_lookup(&map, &first) == 1,
		   "pages with the same fingerprint are told apart");
	free(map.shared);
}

/* Every relation is one page, so that lists share heads. */
static void
test_many_relations(void)
{
	bool right = true;
	BdMap map;

	make_private_map(&map, 4096, true);
	for (Oid relfilenode = 0; relfilenode < 4096; relfilenode++)
	{
		BdPage page = make_page(relfilenode, 0, 0);

		right = right && bd_map_insert(&map, &page, 0) == BD_MAP_ABSENT;
	}
	for (Oid i = 0; i < 4096; i++)
	{
		BdPage page = make_page(i * 1237 % 4096, 0, 0);

		right = right && bd_map_drop_by_list(&map, &page.relation) == 1;
	}
	tap_ok(right && bd_map_entries(&map) == 0, "the lists hold as many relations as pages");
	free(map.shared);
}

static void
test_busy_relation(void)
{
	const uint32 capacity = 262144;
	uint64 busiest = 0;
	BdPage page = make_page(1, 0, 0);
	BdMap map;

	make_private_map(&map, capacity, true);
	memset(host_exclusive_locks, 0, sizeof(host_exclusive_locks));
	for (; page.block < capacity; page.block++)
		bd_map_insert(&map, &page, 0);
	for (int i = 0; i < HOST_LOCKS; i++)
		busiest = Max(busiest, host_exclusive_locks[i]);
	tap_ok(busiest < capacity / 100, "no lock has 1%% of one relation's inserts");
	tap_ok(bd_map_drop_by_list(&map, &page.relation) == capacity, "long lists are dropped whole");
	free(map.shared);
}

static uint32
overflowed_groups(const BdMap *map)
{
	uint32 count = 0;

	for (uint32 group = 0; group < map->group_count; group++)
		count += map->groups[group].overflow > 0;
	return count;
}

/* Blocks a fixed stride apart are the classic way to defeat a multiplicative hash. */
static void
test_hash_spread(void)
{
	static const uint32 strides[] = {1, 2, 128, 4096, 6765, 65536, 131072};
	uint32 worst = 0;
	bool fitted = true;
	BdMap map;

	for (int i = 0; i < 5 * (int) lengthof(strides); i++)
	{
		make_private_map(&map, 16384, false);
		for (uint32 n = 0; n < 16384; n++)
		{
			uint32 fields[5] = {1663, 5, 16384, 0, 0};
			BdPage page;

			fields[i % 5] += n * strides[i / 5];
			memcpy(&page, fields, sizeof(page));
			fitted = fitted && bd_map_insert(&map, &page, 0) == BD_MAP_ABSENT;
		}
		worst = Max(worst, overflowed_groups(&map));
		free(map.shared);
	}
	tap_ok(fitted && worst <= 10, "strides in any field overflow at most %u groups of 1024", worst);
}

static void
test_endless_churn(void)
{
	const uint32 capacity = 16384;
	uint32 overflowed = 0;
	uint32 longest = 0;
	BdMap map;

	make_private_map(&map, capacity, false);
	for (uint32 n = 0; n < 100 * capacity; n++)
	{
		BdPage old = make_page(1, 0, n - capacity);
		BdPage new = make_page(1, 0, n);

		if (n >= capacity)
			bd_map_delete(&map, &old);
		bd_map_insert(&map, &new, 0);
		if (n % capacity == 0)
		{
			overflowed = Max(overflowed, overflowed_groups(&map));
			longest = Max(longest, bd_map_max_probe(&map));
		}
	}
	tap_ok(bd_map_entries(&map) == capacity && structure_is_sound(&map) && overflowed < 40 &&
			   longest <= 4,
		   "over 100 turnovers at most %u groups of 1024 overflow, and probes reach %u", overflowed,
		   longest);
	free(map.shared);
}

static void
test_lookups_only_read(void)
{
	Size size = bd_map_size(4096, true);
	uint64 locks_before;
	uint32 block = 0;
	uint32 found = 0;
	BdMap map;

	make_map(&map, host_shared_memory(size), 4096, true);
	for (int i = 0; i < 100; i++)
	{
		BdPage page = page_at_home(&map, i % 2, 1, &block);

		bd_map_insert(&map, &page, i);
	}
	locks_before = host_shared_locks;
	map.locks = NULL;
	if (mprotect(map.shared, size, PROT_READ) != 0)
		abort();
	for (BdPage page = make_page(1, 0, 0); page.block < 2 * block; page.block++)
		found += bd_map_lookup(&map, &page) != BD_MAP_ABSENT;
	tap_ok(found == 100 && host_shared_locks == locks_before,
		   "lookups work on read-only memory, without locks");
}

int
main(void)
{
	static const uint32 capacities[] = {1, 16, 17, 300, 1000, 2500};

	test_matching();
	for (int i = 0; i < 2 * (int) lengthof(capacities); i++)
		test_against_model(capacities[i / 2], i % 2, false);
	test_against_model(240, false, true);
	test_against_model(1000, true, true);
	test_full_partition();
	test_equal_fingerprints();
	test_many_relations();
	test_busy_relation();
	test_hash_spread();
	test_endless_churn();
	test_lookups_only_read();
	return tap_done();
}
