/*
 * rings.h
 *		Finds the relations that are read through rings.  For the sampler.
 */
#ifndef BD_RINGS_H
#define BD_RINGS_H

#include "sweep/shared.h"

/*
 * A round calls these in order.  The hand must be read between the first two.  "rounds" counts
 * this one and those that were deferred to it.
 */
extern void bd_rings_peek(uint32 rounds);
extern void bd_rings_confirm(int hand, const BdSweepNews *news, uint64 now_ns);
extern void bd_rings_offer(int buffer_id);
extern void bd_rings_watch_offers(void);

/* Shares out the ring reads that the server has reported.  Comes after bd_sweep_poll_io. */
extern void bd_rings_attribute(uint64 now_ns);

#endif /* BD_RINGS_H */
