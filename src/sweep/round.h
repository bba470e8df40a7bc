/*
 * round.h
 *		The module's part of each round of the sampler.
 */
#ifndef BD_ROUND_H
#define BD_ROUND_H

#include "core/module.h"

extern void bd_sweep_round(const BdTick *tick);

#endif /* BD_ROUND_H */
