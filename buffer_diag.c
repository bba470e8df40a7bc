/*
 * buffer_diag.c
 *		Buffer manager diagnostics for a stock PostgreSQL server: the wiring.
 */
#include "postgres.h"

#include "fmgr.h"

#include "answers/recorder.h"
#include "core/module.h"
#include "drops/drops.h"
#include "sweep/sweep.h"
#include "waits/waits.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

/* Sampled and reset in this order, so a module that reads headline figures comes last. */
static const BdModule *const modules[] = {
	&bd_waits_module, &bd_sweep_module, &bd_drops_module, &bd_answers_module, NULL,
};

void
_PG_init(void)
{
	bd_load(modules);
}
