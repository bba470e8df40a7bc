/*
 * drops.c
 *		Times every way a relation's buffers are dropped: the wiring.
 *
 * statement.c watches the statements and writes to the ledger.  commit.c, truncation.c, prepared.c,
 * database.c and replay.c each time one path with the stopwatch, and publish an event to the store.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "drops/commit.h"
#include "drops/drops.h"
#include "drops/log.h"
#include "drops/probes.h"
#include "drops/replay.h"
#include "drops/sampled.h"
#include "drops/statement.h"
#include "drops/store.h"

static bool preloaded;

static void
load(void)
{
	preloaded = process_shared_preload_libraries_in_progress;
	bd_log_define_setting();
	bd_statement_load();
	bd_commit_load();
	if (preloaded)
		bd_replay_load();
}

/* Autovacuum and replay inherit the wrappers.  A lone session waits until it needs them. */
static void
track_changed(void)
{
	if (preloaded)
		(void) bd_probes_install();
}

static pg_attribute_hot void
sample(const BdTick *tick)
{
	bd_sample_truncations(tick);
	bd_replay_sample(tick);
}

static void
headline(BdHeadline *figures, bool close_interval)
{
	bd_drops_headline(figures);
	for (int i = BD_REPLAY_DROPS; !preloaded && i <= BD_REPLAY_UNSPLIT_NS; i++)
		figures->counters[i] = BD_UNKNOWN;
}

const BdModule bd_drops_module = {
	.name = "drops",
	.load = load,
	.shared_size = bd_drops_size,
	.shared_init = bd_drops_init,
	.attach = bd_drops_attach,
	.track_changed = track_changed,
	.reset = bd_drops_reset,
	.sample = sample,
	.headline = headline,
	.archive = bd_drops_archive,
};
