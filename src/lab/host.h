/*
 * host.h
 *		What the lab's algorithms need from the program around them.
 *
 * In the server these are LWLocks and CHECK_FOR_INTERRUPTS (locks.c).  The unit tests and the
 * library benchmark bring their own.
 */
#ifndef BD_HOST_H
#define BD_HOST_H

/* An array of reader-writer locks.  Taking or releasing one is a full memory barrier. */
typedef struct BdLocks BdLocks;

extern void bd_host_lock(BdLocks *locks, uint32 number, bool exclusive);
extern void bd_host_unlock(BdLocks *locks, uint32 number);

/* Called now and then during long work, with no lock held.  Need not return. */
extern void bd_host_check_interrupts(void);

#endif /* BD_HOST_H */
