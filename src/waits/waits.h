/*
 * waits.h
 *		Lock and I/O waits: by partition, wait event, page, relation and query.
 */
#ifndef BD_WAITS_H
#define BD_WAITS_H

#include "core/module.h"

extern const BdModule bd_waits_module;

#endif /* BD_WAITS_H */
