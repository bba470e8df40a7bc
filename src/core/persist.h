/*
 * persist.h
 *		Keeps the figures across a clean restart, when the library is preloaded.
 *
 * Both functions need the segment, run with no other process alive, and only log their failures.
 */
#ifndef BD_PERSIST_H
#define BD_PERSIST_H

/* Writes the file, if buffer_diag.save is on and the server has just shut down cleanly. */
extern void bd_persist_save(void);

/* Reads and removes the file, if there is one.  After false, initialize the segment again. */
extern bool bd_persist_restore(void);

#endif /* BD_PERSIST_H */
