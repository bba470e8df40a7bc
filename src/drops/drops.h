/*
 * drops.h
 *		Times every way a relation's buffers are dropped, on a primary and in replay.
 */
#ifndef BD_DROPS_H
#define BD_DROPS_H

#include "core/module.h"

extern const BdModule bd_drops_module;

#endif /* BD_DROPS_H */
