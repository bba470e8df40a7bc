/*
 * pace.c
 *		Decides which of the sampler's rounds follow the sweep.
 *
 * A round starts with cold caches, so four short stretches behind the hand cost far more than one
 * long one.  Waiting loses no load as long as the hand is far from coming round again, and the
 * freelist is empty.  The first round after the hand stops catches up.
 *
 * It takes two looks to see a ring, so waiting hides scans that end within about 100 ms.  A single
 * sighting, or the server's count of their reads, brings back a look in every round.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "core/clock.h"
#include "server/strategy.h"
#include "sweep/pace.h"
#include "sweep/tags.h"

/* After this many rounds in which nothing has moved, only one in so many is carried out. */
#define ROUNDS_BEFORE_REST 200
#define ROUNDS_PER_REST 10

/* The hand may get this far ahead of us, in time and as a part of the pool. */
#define MAX_LAG_NS (45 * BD_NS_PER_MS)
#define MAX_LAG_DIVISOR 4

/* Nothing is deferred for this long after a pause of the hand. */
#define SETTLE_NS BD_NS_PER_S

static struct
{
	BdStrategyGlance last;
	BdStrategyGlance followed;
	uint64 followed_ns;
	uint64 hurry_until_ns;
	uint64 still_rounds;
} pace;

void
bd_pace_hurry(uint64 until_ns)
{
	pace.hurry_until_ns = Max(pace.hurry_until_ns, until_ns);
}

/* A glance that meets the wrapping of the hand is a lap off, and so only defers less. */
static bool
may_defer(const BdStrategyGlance *now, uint64 now_ns)
{
	uint64 lag = (uint64) (now->passes - pace.followed.passes) * NBuffers + now->next_victim -
				 pace.followed.next_victim;

	return now_ns >= pace.hurry_until_ns && now_ns - pace.followed_ns < MAX_LAG_NS &&
		   lag < (uint64) Min(NBuffers / MAX_LAG_DIVISOR, BD_MAX_FOLLOWED / 2) &&
		   now->first_free < 0 && pace.followed.first_free < 0;
}

pg_attribute_hot BdPace
bd_pace(uint64 now_ns)
{
	BdStrategyGlance now = bd_strategy_glance();
	bool still = now.next_victim == pace.last.next_victim && now.passes == pace.last.passes &&
				 now.first_free == pace.last.first_free && now.allocations == pace.last.allocations;

	pace.last = now;
	pace.still_rounds = still ? pace.still_rounds + 1 : 0;
	if (pace.still_rounds > ROUNDS_BEFORE_REST && pace.still_rounds % ROUNDS_PER_REST != 0)
		return BD_PACE_REST;
	if (still)
		bd_pace_hurry(now_ns + SETTLE_NS);
	if (may_defer(&now, now_ns))
		return BD_PACE_DEFER;
	pace.followed = now;
	pace.followed_ns = now_ns;
	return BD_PACE_FOLLOW;
}
