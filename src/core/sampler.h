/*
 * sampler.h
 *		The background worker that calls each module at every sample interval.
 */
#ifndef BD_SAMPLER_H
#define BD_SAMPLER_H

#include "postmaster/bgworker.h"

extern PGDLLEXPORT void bd_sampler_main(Datum arg);

/* Describes a worker of this library that runs on standbys too and is restarted after an error. */
extern void bd_describe_worker(BackgroundWorker *worker, const char *type, const char *function);

/* What such a worker does first.  If there is no segment, logs why and returns false. */
extern bool bd_worker_begin(void);

/* Registers the sampler with the postmaster.  For _PG_init while preloading. */
extern void bd_sampler_preload(void);

/* Asks for a sampler if none runs and stop() was not called.  Neither waits nor raises. */
extern void bd_sampler_revive(void);

/* These wait for the sampler to arrive or leave.  bd_sampler_start returns its pid. */
extern int bd_sampler_start(void);
extern void bd_sampler_stop(void);

/* What every view's function calls first: makes sure of the segment, and revives the sampler. */
extern void bd_begin_read(void);

#endif /* BD_SAMPLER_H */
