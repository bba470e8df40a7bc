/*
 * ledger.h
 *		What the current transaction's statements have done to relations' storage.
 *
 * The server's list of files to remove has neither names nor causes, and leaves out temporary
 * relations.  The ledger supplies those.  It has a fixed size, plus a few words for each open
 * subtransaction that has written to it, and nothing here raises.
 */
#ifndef BD_DROPS_LEDGER_H
#define BD_DROPS_LEDGER_H

#include "drops/event.h"

/* Who a note is about.  A NULL name lists nothing. */
typedef struct BdSubject
{
	const char *schema;
	const char *name;
	bool temporary;
} BdSubject;

/* False while nothing has been noted in this transaction. */
extern bool bd_ledger_used;

/* Notes that so many files go at commit, because of a drop, a truncation or a rewrite. */
extern void bd_ledger_note_removal(BdDropOperation operation, const BdSubject *subject, int files);

/* Notes that so many files go if the transaction aborts. */
extern void bd_ledger_note_creation(const BdSubject *subject, int files);

/* Notes a statement's time.  One that "replaces" may have replaced files without a note. */
extern void bd_ledger_note_statement(BdDropOperation operation, bool replaces, uint64 ns,
									 uint64 sync_ns);

/* Adds names that were looked up, at the end of the transaction.  "cut" says there are more. */
extern void bd_ledger_add_names(const BdNameList *names, bool cut);

/* Marks the list as cut because that lookup failed, unless it is empty: then a reader makes it. */
extern void bd_ledger_miss_names(void);

/* Whether, of the server's count of files to remove at commit, some have no note. */
extern bool bd_ledger_lacks_notes(int shared_files);

/*
 * Fill in all but the removal's times, given the server's count of files, for the commit or for
 * the abort of the current (sub)transaction.  They return false if nothing can go.
 */
extern bool bd_ledger_describe_commit(BdDrop *drop, int shared_files);
extern bool bd_ledger_describe_abort(BdDrop *drop, int shared_files);

/* For the end of the current subtransaction, and of the transaction. */
extern void bd_ledger_end_subtransaction(bool commit);
extern void bd_ledger_clear(void);

#endif /* BD_DROPS_LEDGER_H */
