/*
 * commit.h
 *		Times the removal of files at the end of a transaction or subtransaction.
 */
#ifndef BD_DROPS_COMMIT_H
#define BD_DROPS_COMMIT_H

extern void bd_commit_load(void);

#endif /* BD_DROPS_COMMIT_H */
