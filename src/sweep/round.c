/*
 * round.c
 *		The module's part of each round of the sampler.
 *
 * The work is in step with what the server did since the last round, up to fixed limits, and so
 * does not grow with the pool.  Most rounds end after one look at the hand: see pace.c.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "core/clock.h"
#include "core/guard.h"
#include "sweep/churn.h"
#include "sweep/feeder.h"
#include "sweep/freelist.h"
#include "sweep/pace.h"
#include "sweep/rings.h"
#include "sweep/round.h"
#include "sweep/shared.h"
#include "sweep/tags.h"

/* The time between the slow chores, while buffers are being allocated and once they are not. */
#define BUSY_PERIOD_NS (500 * BD_NS_PER_MS)
#define IDLE_PERIOD_NS (2 * BD_NS_PER_S)
#define BUSY_FOR_NS (2 * BD_NS_PER_S)

/* Where reading the server's statistics takes a search, more entries mean fewer readings. */
#define PERIOD_PER_ENTRY_NS (200 * UINT64CONST(1000))

/* What is known of the allocations since the ledger last had a settled reading. */
typedef struct Evidence
{
	uint64 allocations;
	uint64 sure_hits;
	uint64 victims; /* seen behind the hand, or BD_UNKNOWN */
	uint64 listed;	/* the list's length at the start plus what was fed, or BD_UNKNOWN */
} Evidence;

static struct
{
	bool started;
	bool disabled;
	uint32 deferred_rounds;
	uint64 busy_ns;
	uint64 chores_ns;
	uint64 next_poll_ns;
	Evidence evidence;
} sampler;

static void
prepare(void *arg)
{
	bd_strategy_attach();
	bd_tags_init();
}

/* A failure here must not take the other modules' sampling with it. */
static void
start(void)
{
	char problem[BD_MESSAGE_SIZE];

	sampler.started = true;
	sampler.evidence.listed = BD_UNKNOWN;
	sampler.disabled = !bd_guard(prepare, NULL, problem);
	if (sampler.disabled)
		ereport(LOG, errmsg("buffer_diag cannot follow the clock sweep: %s", problem));
}

static uint64
add_if_known(uint64 a, uint64 b)
{
	return a == BD_UNKNOWN || b == BD_UNKNOWN ? BD_UNKNOWN : a + b;
}

/*
 * Two estimates of the freelist hits, each of which tends to fall short: the buffers that we know
 * left the list, and the allocations whose victim is not behind the hand.
 */
static uint64
estimate_hits(const Evidence *evidence, uint64 free_buffers)
{
	const BdSweepCounts *counts = &bd_sweep->counts;
	uint64 hits = 0;

	if (evidence->listed != BD_UNKNOWN && evidence->listed > free_buffers)
	{
		hits = evidence->listed - free_buffers;
		if (bd_sweep->feeder_pid != 0 && counts->fed > counts->unusable)
			hits -= (uint64) ((double) hits * (double) counts->unusable / (double) counts->fed);
	}
	if (evidence->victims < evidence->allocations)
		hits = Max(hits, evidence->allocations - evidence->victims);
	return hits;
}

static void
publish_freelist(const BdSweepNews *news, bool settled, uint64 victims, uint64 free_buffers)
{
	Evidence *evidence = &sampler.evidence;

	evidence->allocations += news->step.allocations;
	evidence->sure_hits += news->step.sure_hits;
	evidence->victims = add_if_known(evidence->victims, victims);
	evidence->listed = add_if_known(evidence->listed, news->fed);

	LWLockAcquire(bd_sweep_lock, LW_EXCLUSIVE);
	if (settled)
	{
		uint64 hits = estimate_hits(evidence, free_buffers);

		bd_ledger_decide(&bd_sweep->ledger, hits - Min(hits, evidence->sure_hits));
		*evidence = (Evidence){.listed = free_buffers};
	}
	bd_sweep->free_buffers = free_buffers;
	if (free_buffers != BD_UNKNOWN &&
		(bd_sweep->most_free_buffers == BD_UNKNOWN || bd_sweep->most_free_buffers < free_buffers))
		bd_sweep->most_free_buffers = free_buffers;
	LWLockRelease(bd_sweep_lock);
}

static bool
chores_are_due(uint64 now_ns, const BdSweepNews *news)
{
	bool busy;

	if (news->step.allocations > 0)
		sampler.busy_ns = now_ns;
	busy = now_ns - sampler.busy_ns < BUSY_FOR_NS;
	if (sampler.chores_ns != 0 &&
		now_ns - sampler.chores_ns < (busy ? BUSY_PERIOD_NS : IDLE_PERIOD_NS))
		return false;
	sampler.chores_ns = now_ns;
	return true;
}

/* Takes in what the hand passed before a reset without counting it.  Returns the ticks since. */
static uint64
pass_over_reset(int hand, const BdSweepNews *news)
{
	uint64 since = news->step.ticks - news->ticks_before_reset;

	if (news->ticks_before_reset > 0 && since < (uint64) NBuffers)
	{
		bd_churn_begin(false);
		(void) bd_tags_follow_hand((hand - (int) since + NBuffers) % NBuffers,
								   Min(news->ticks_before_reset, NBuffers - since));
		bd_tags_revisit();
		bd_churn_end();
	}
	return since;
}

static pg_noinline void
follow(const BdTick *tick)
{
	BdSweepNews news;
	BdStrategyReading reading;
	uint64 free_buffers;
	uint64 ticks;
	uint64 victims;
	bool chores;

	bd_rings_peek(1 + sampler.deferred_rounds);
	sampler.deferred_rounds = 0;
	bd_sweep_observe();
	news = bd_sweep->news;
	reading = bd_sweep->ledger.last;
	bd_sweep->news = (BdSweepNews){0};
	LWLockRelease(bd_sweep_lock);
	chores = chores_are_due(tick->now_ns, &news);
	bd_pins_sample(chores);
	ticks = pass_over_reset(reading.hand, &news);

	/* If nothing was allocated after a reset, whatever we find happened before it. */
	bd_churn_begin(!news.reset || news.step.allocations > 0);
	bd_rings_confirm(reading.hand, &news, tick->now_ns);
	bd_tags_revisit();
	free_buffers = bd_freelist_follow(news.step.allocations, bd_tags_visit);
	victims = bd_tags_follow_hand(reading.hand, ticks);
	bd_tags_roll(chores);
	bd_rings_watch_offers();
	if (chores && tick->now_ns >= sampler.next_poll_ns)
	{
		sampler.next_poll_ns = tick->now_ns + bd_sweep_poll_io() * PERIOD_PER_ENTRY_NS;
		bd_rings_attribute(tick->now_ns);
	}
	bd_churn_end();

	publish_freelist(&news, reading.settled, victims, free_buffers);
	bd_feeder_revive(tick->now_ns);
}

pg_attribute_hot void
bd_sweep_round(const BdTick *tick)
{
	BdPace pace;

	if (!sampler.started)
		start();
	if (sampler.disabled)
		return;
	pace = bd_pace(tick->now_ns);
	if (pace == BD_PACE_FOLLOW)
		follow(tick);
	else if (pace == BD_PACE_DEFER)
	{
		sampler.deferred_rounds++;
		bd_pins_sample(false);
	}
}
