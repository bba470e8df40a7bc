/*
 * host.h
 *		What the operating system says about the server's cores and files.  Needs no database.
 */
#ifndef BD_HOST_H
#define BD_HOST_H

#include "server/page.h"

/* The cores that this process may use, allowing for its affinity and a container's quota. */
extern double bd_core_count(void);

/* The blocks in a relation's main fork, counted until they exceed "limit".  0 if it is gone. */
extern uint64 bd_storage_blocks(const BdRelation *storage, uint64 limit);

#endif /* BD_HOST_H */
