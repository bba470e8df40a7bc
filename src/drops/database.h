/*
 * database.h
 *		DROP DATABASE, and the timing that it shares with its replay.
 */
#ifndef BD_DROPS_DATABASE_H
#define BD_DROPS_DATABASE_H

#include "drops/event.h"
#include "drops/statement.h"

/* Within the statement, once it has found the database; and when it has succeeded. */
extern void bd_database_begin(Oid database);
extern void bd_database_end(BdStatementTime time);

/* Around the removal itself.  The second fills in the event. */
extern void bd_database_removal_start(void);
extern void bd_database_removal_stop(BdDrop *drop, Oid database);

#endif /* BD_DROPS_DATABASE_H */
