/*
 * replay.h
 *		Times the WAL records that remove pages from the pool.
 */
#ifndef BD_DROPS_REPLAY_H
#define BD_DROPS_REPLAY_H

#include "core/module.h"

/* For the postmaster, while preloading. */
extern void bd_replay_load(void);

/* Notes whether replay is busy, and whether with a removal. */
extern void bd_replay_sample(const BdTick *tick);

#endif /* BD_DROPS_REPLAY_H */
