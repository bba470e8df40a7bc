/*
 * anchor.h
 *		A small named struct in the shared memory that every server keeps spare.
 */
#ifndef BD_ANCHOR_H
#define BD_ANCHOR_H

/* Never change this: the server raises an error when a name is found with another size. */
#define BD_ANCHOR_SIZE 64

/*
 * Finds the anchor of that name, or makes it, zeroed.  It lasts until the server restarts, so it
 * may have been written by another build.  AddinShmemInitLock guards its contents.  Raises an error
 * if the spare memory is used up.
 */
extern void *bd_anchor(const char *name);

#endif /* BD_ANCHOR_H */
