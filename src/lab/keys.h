/*
 * keys.h
 *		The pages that benchmarks look up.  Needs no backend, so that other tables can get the same.
 *
 * A table under test holds keys 0 to count - 1, and maps each to the buffer of the same number.
 * Evicting a key replaces it by its next generation, a page that has never been seen.
 */
#ifndef BD_KEYS_H
#define BD_KEYS_H

#include <math.h>

#include "common/pg_prng.h"

#include "server/page.h"

#define BD_ABSENT_GENERATION 0 /* is never inserted */
#define BD_FIRST_GENERATION 1

typedef enum BdKeyChoice
{
	BD_KEYS_UNIFORM,
	BD_KEYS_ZIPFIAN,
	BD_KEYS_HOT,
	BD_KEYS_LIVE /* uniform, over the pages of the live pool */
} BdKeyChoice;

typedef struct BdKeys
{
	BdKeyChoice choice;
	uint32 count;		/* of the keys that lookups draw from */
	const BdPage *live; /* or NULL for made-up pages */
	pg_prng_state random;
} BdKeys;

/* Made-up pages are the first blocks of 64 relations.  Generations differ in the fork number. */
static inline BdPage
bd_key_page(const BdPage *live, uint32 key, uint32 generation)
{
	BdPage page = {{1663, 16384, 20000 + key % 64}, 0, key / 64};

	if (live != NULL)
		page = live[key];
	page.fork = (int32) ((uint32) page.fork + 4 * (generation - BD_FIRST_GENERATION));
	return page;
}

/* A scattered order to fill a table in, since a real pool is not filled in order either. */
static inline uint32
bd_key_to_load(uint32 step, uint32 count)
{
	return (uint32) (step * UINT64CONST(2654435761) % count); /* a prime above any count */
}

/* Draws the keys and pages for a batch of lookups. */
static inline void
bd_keys_draw(BdKeys *keys, uint32 generation, uint32 size, BdPage *pages, int32 *numbers)
{
	double log_range = keys->choice == BD_KEYS_ZIPFIAN ? log(keys->count + 1.0) : 0;

	for (uint32 i = 0; i < size; i++)
	{
		uint32 key = 0;

		/* Key k is drawn in proportion to log(1 + 1 / (k + 1)): Zipf's law, with exponent 1. */
		if (keys->choice == BD_KEYS_ZIPFIAN)
			key = (uint32) exp(pg_prng_double(&keys->random) * log_range) - 1;
		else if (keys->choice != BD_KEYS_HOT)
			key = (uint32) (((uint64) pg_prng_uint32(&keys->random) * keys->count) >> 32);

		key = Min(key, keys->count - 1);
		pages[i] = bd_key_page(keys->live, key, generation);
		numbers[i] = (int32) key;
	}
}

/* Goes round a range of keys as the clock hand would, evicting each. */
typedef struct BdEvictor
{
	uint32 first;
	uint32 count;
	uint32 position;
	uint32 generation; /* of the keys from the position on */
} BdEvictor;

/* The next pages to delete, and their replacements.  The size must not exceed the range's. */
static inline void
bd_evictor_draw(BdEvictor *evictor, const BdPage *live, uint32 size, BdPage *old_pages,
				BdPage *new_pages, int32 *numbers)
{
	for (uint32 i = 0; i < size; i++)
	{
		uint32 key = evictor->first + evictor->position;

		old_pages[i] = bd_key_page(live, key, evictor->generation);
		new_pages[i] = bd_key_page(live, key, evictor->generation + 1);
		numbers[i] = (int32) key;
		if (++evictor->position == evictor->count)
		{
			evictor->position = 0;
			evictor->generation++;
		}
	}
}

#endif /* BD_KEYS_H */
