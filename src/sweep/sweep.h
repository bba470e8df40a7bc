/*
 * sweep.h
 *		The freelist, the clock sweep, churn, pins and cache advice.
 */
#ifndef BD_SWEEP_H
#define BD_SWEEP_H

#include "core/module.h"

extern const BdModule bd_sweep_module;

#endif /* BD_SWEEP_H */
