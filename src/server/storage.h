/*
 * storage.h
 *		What the server is about to remove or truncate, outside recovery.
 */
#ifndef BD_STORAGE_H
#define BD_STORAGE_H

#include "storage/proc.h"
#include "utils/relcache.h"

#include "server/page.h"

/*
 * Counts the non-temporary relation files that the current (sub)transaction will remove when it
 * commits, or when it aborts, and copies the first "room" of them.  It allocates only if there are
 * some, and then just what the server allocates to write its own commit or abort record.
 */
extern int bd_pending_removals(bool at_commit, BdRelation *files, int room);

/* Whether the current transaction made this relation's storage. */
extern bool bd_storage_is_new(Relation relation);

/* True from before a truncation is written to the WAL until the last fork has been cut. */
static inline bool
bd_proc_truncating(const volatile PGPROC *proc)
{
	return (proc->delayChkptFlags & DELAY_CHKPT_COMPLETE) != 0;
}

/* True in a plain VACUUM, until the transaction for the current table ends. */
static inline bool
bd_proc_vacuuming(const volatile PGPROC *proc)
{
	return (proc->statusFlags & PROC_IN_VACUUM) != 0;
}

#endif /* BD_STORAGE_H */
