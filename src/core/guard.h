/*
 * guard.h
 *		Runs code that may raise an error in a place that must not.
 */
#ifndef BD_GUARD_H
#define BD_GUARD_H

#define BD_MESSAGE_SIZE 256

/*
 * Calls action(arg).  If that raises an error, copies its text to "message" and returns false.
 *
 * There is no subtransaction: only LWLocks and what the action's resource owner holds are released,
 * so the action must not touch catalogs.  The caller must hold no LWLock.
 */
extern bool bd_guard(void (*action)(void *arg), void *arg, char message[BD_MESSAGE_SIZE]);

#endif /* BD_GUARD_H */
