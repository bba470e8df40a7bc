/*
 * ghosts_test.c
 *		The ghost list against a plain array.
 */
#include "postgres.h"

#include "common/pg_prng.h"

#include "sweep/ghosts.c" /* NOLINT(bugprone-suspicious-include) */
#include "tap.h"

#define STEPS 120000

/* Every page ever evicted and not yet taken, oldest first. */
static uint32 model[STEPS];
static int model_size;

static int
model_take(uint32 key)
{
	for (int i = model_size - 1; i >= 0; i--)
	{
		if (model[i] == key)
		{
			memmove(&model[i], &model[i + 1], (--model_size - i) * sizeof(uint32));
			return model_size - i;
		}
	}
	return -1;
}

/* Takes ghosts up to "reach" from the youngest, in one step out of "take_odds". */
static void
check_against_model(int reach, int take_odds)
{
	static BdGhosts ghosts;
	pg_prng_state random;
	int wrong = 0;
	int found = 0;

	memset(&ghosts, 0, sizeof(ghosts));
	model_size = 0;
	pg_prng_seed(&random, reach);
	for (uint32 step = 0; step < STEPS; step++)
	{
		int back = (int) pg_prng_uint64_range(&random, 0, reach);
		uint32 key = step * 2654435761U;

		if (back < model_size && pg_prng_uint64_range(&random, 1, take_odds) == 1)
		{
			/* A ghost that was taken must be gone, and one too old to be kept may be. */
			int younger;

			key = model[model_size - 1 - back];
			younger = bd_ghosts_take(&ghosts, key);
			wrong += younger != model_take(key) && (younger >= 0 || back < BD_GHOSTS_KEPT / 2);
			wrong += bd_ghosts_take(&ghosts, key) != -1;
			found += younger >= 0;
			if (step % 2 == 0)
				continue;
		}
		bd_ghosts_add(&ghosts, key);
		model[model_size++] = key;
	}
	tap_ok(wrong == 0 && found > 1000, "reach %d: %d ghosts ranked, %d wrongly", reach, found,
		   wrong);
}

static void
check_capacity(void)
{
	static BdGhosts ghosts;
	uint32 added = 5 * BD_GHOST_LOG + 1;

	for (uint32 key = 0; key < added; key++)
		bd_ghosts_add(&ghosts, key * 2654435761U);
	tap_ok(bd_ghosts_take(&ghosts, 0) == -1, "the oldest ghosts are forgotten");
	tap_ok(bd_ghosts_take(&ghosts, (added - BD_GHOSTS_KEPT) * 2654435761U) == BD_GHOSTS_KEPT - 1,
		   "the promised number are kept");

	bd_ghosts_add(&ghosts, 7);
	bd_ghosts_add(&ghosts, 8);
	bd_ghosts_add(&ghosts, 7);
	tap_ok(bd_ghosts_take(&ghosts, 8) == 1 && bd_ghosts_take(&ghosts, 7) == 0 &&
			   bd_ghosts_take(&ghosts, 7) == -1,
		   "a page evicted twice has one ghost, the younger");
}

int
main(void)
{
	check_against_model(100, 2);
	check_against_model(5000, 3);
	check_against_model(2 * BD_GHOST_LOG, 20);
	check_capacity();
	return tap_done();
}
