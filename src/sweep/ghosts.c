/*
 * ghosts.c
 *		A log of evicted pages, with a bitmap that ranks the live ones.
 *
 * When the log is full, its youngest live half is moved to the front, which costs a constant amount
 * per ghost added.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "sweep/ghosts.h"

StaticAssertDecl(BD_GHOST_LOG < PG_UINT16_MAX, "a place must fit the index");

static uint64
bit_of(uint32 place)
{
	return UINT64CONST(1) << (place % 64);
}

static bool
is_live(const BdGhosts *ghosts, uint32 place)
{
	return (ghosts->live_bits[place / 64] & bit_of(place)) != 0;
}

/* The index entry for the key's latest place, or the free one where it would go. */
static uint16 *
index_entry(BdGhosts *ghosts, uint32 key)
{
	uint32 i = key % lengthof(ghosts->index);

	while (ghosts->index[i] != 0 && ghosts->log[ghosts->index[i] - 1] != key)
		i = (i + 1) % lengthof(ghosts->index);
	return &ghosts->index[i];
}

void
bd_ghosts_prefetch(const BdGhosts *ghosts, const uint32 *keys, int count)
{
	__builtin_prefetch(&ghosts->log[ghosts->used % BD_GHOST_LOG]);
	for (int i = 0; i < count; i++)
		__builtin_prefetch(&ghosts->index[keys[i] % lengthof(ghosts->index)]);
	for (int i = 0; i < count; i++)
	{
		/* A search seldom goes beyond the second entry. */
		for (uint32 step = 0; step < 2; step++)
		{
			uint16 entry = ghosts->index[(keys[i] + step) % lengthof(ghosts->index)];

			__builtin_prefetch(&ghosts->log[(entry - 1U) % BD_GHOST_LOG]);
		}
	}
}

/* Returns false if the entry is free, or its ghost already gone. */
static bool
retire(BdGhosts *ghosts, uint16 entry)
{
	uint32 place = entry - 1U;

	if (entry == 0 || !is_live(ghosts, place))
		return false;
	ghosts->live_bits[place / 64] &= ~bit_of(place);
	ghosts->live_in_group[place / BD_GHOST_GROUP]--;
	ghosts->live--;
	return true;
}

static void
append(BdGhosts *ghosts, uint32 key)
{
	uint16 *entry = index_entry(ghosts, key);
	uint32 place = ghosts->used++;

	(void) retire(ghosts, *entry);
	*entry = (uint16) (place + 1);
	ghosts->log[place] = key;
	ghosts->live_bits[place / 64] |= bit_of(place);
	ghosts->live_in_group[place / BD_GHOST_GROUP]++;
	ghosts->live++;
}

static void
compact(BdGhosts *ghosts)
{
	uint32 count = 0;

	for (uint32 place = 0; place < ghosts->used; place++)
	{
		ghosts->log[count] = ghosts->log[place];
		count += is_live(ghosts, place);
	}
	memset(ghosts, 0, offsetof(BdGhosts, log));
	memset(ghosts->index, 0, sizeof(ghosts->index));
	for (uint32 place = count - Min(count, BD_GHOSTS_KEPT); place < count; place++)
		append(ghosts, ghosts->log[place]);
}

void
bd_ghosts_add(BdGhosts *ghosts, uint32 key)
{
	if (ghosts->used == BD_GHOST_LOG)
		compact(ghosts);
	append(ghosts, key);
}

int
bd_ghosts_take(BdGhosts *ghosts, uint32 key)
{
	uint16 entry = *index_entry(ghosts, key);
	uint32 place = entry - 1U;
	uint32 group = place / BD_GHOST_GROUP;
	int younger;

	if (!retire(ghosts, entry))
		return -1;
	younger = pg_popcount64(ghosts->live_bits[place / 64] >> (place % 64));
	for (uint32 word = place / 64 + 1; word < (group + 1) * (BD_GHOST_GROUP / 64); word++)
		younger += pg_popcount64(ghosts->live_bits[word]);
	while (++group < lengthof(ghosts->live_in_group))
		younger += ghosts->live_in_group[group];
	return younger;
}
