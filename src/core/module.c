/*
 * module.c
 *		Loads the modules, and gathers their headline figures.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"

#include "core/module.h"
#include "core/process.h"
#include "core/sampler.h"
#include "core/segment.h"
#include "core/settings.h"

const BdModule *const *bd_modules;

void
bd_load(const BdModule *const *modules)
{
	bd_modules = modules;
	bd_define_settings();
	bd_process_load();
	for (int i = 0; modules[i] != NULL; i++)
	{
		if (modules[i]->load != NULL)
			modules[i]->load();
	}
	MarkGUCPrefixReserved("buffer_diag");

	if (process_shared_preload_libraries_in_progress)
	{
		bd_segment_preload();
		bd_sampler_preload();
	}
	else if (!IsBinaryUpgrade && bd_segment_try_attach())
	{
		/* The sampler loads the library too, and must not ask for itself. */
		if (MyBgworkerEntry == NULL)
			bd_sampler_revive();
	}
}

void
bd_headline(BdHeadline *headline, bool close_interval)
{
	for (int i = 0; i < BD_COUNTERS; i++)
		headline->counters[i] = BD_UNKNOWN;
	for (int i = 0; i < BD_GAUGES; i++)
		headline->gauges[i] = BD_UNKNOWN;
	memset(headline->leaders, 0, sizeof(headline->leaders));

	for (int i = 0; bd_modules[i] != NULL; i++)
	{
		if (bd_modules[i]->headline != NULL)
			bd_modules[i]->headline(headline, close_interval);
	}
}
