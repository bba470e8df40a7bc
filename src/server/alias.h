/*
 * alias.h
 *		Shows a DSM segment at the same address in several processes.
 */
#ifndef BD_ALIAS_H
#define BD_ALIAS_H

#include "storage/dsm.h"

/*
 * Maps the segment a second time, and returns where.  The first process passes NULL, and the others
 * what it got.  The mapping lasts until the process exits.  Raises an error if it cannot be made.
 */
extern void *bd_alias_segment(dsm_segment *segment, void *address);

#endif /* BD_ALIAS_H */
