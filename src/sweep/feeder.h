/*
 * feeder.h
 *		An experiment: a worker that puts reusable buffers on the freelist ahead of demand.
 */
#ifndef BD_FEEDER_H
#define BD_FEEDER_H

extern PGDLLEXPORT void bd_feeder_main(Datum arg);

/* Defines the setting. */
extern void bd_feeder_load(void);

/* For the sampler: asks for a feeder if the setting is on and none runs. */
extern void bd_feeder_revive(uint64 now_ns);

#endif /* BD_FEEDER_H */
