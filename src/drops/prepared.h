/*
 * prepared.h
 *		Prepared transactions, which another session may finish.
 */
#ifndef BD_DROPS_PREPARED_H
#define BD_DROPS_PREPARED_H

#include "nodes/parsenodes.h"

#include "drops/event.h"

/* For PREPARE TRANSACTION: its name, then what it will remove.  The second never raises. */
extern void bd_prepared_set_gid(const char *gid);
extern void bd_prepared_remember(TransactionId xid, const BdDrop *at_commit,
								 const BdDrop *at_abort);

/* Around COMMIT PREPARED and ROLLBACK PREPARED.  The second never raises. */
extern void bd_prepared_begin(const TransactionStmt *statement);
extern void bd_prepared_end(void);

#endif /* BD_DROPS_PREPARED_H */
