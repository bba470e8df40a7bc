/*
 * sampled.h
 *		Samples the truncations of processes that do not time their own.
 */
#ifndef BD_DROPS_SAMPLED_H
#define BD_DROPS_SAMPLED_H

#include "core/module.h"

extern void bd_sample_truncations(const BdTick *tick);

#endif /* BD_DROPS_SAMPLED_H */
