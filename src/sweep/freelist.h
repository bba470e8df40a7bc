/*
 * freelist.h
 *		The sampler's copy of the freelist, which gives its length and who has left it.
 */
#ifndef BD_FREELIST_H
#define BD_FREELIST_H

/*
 * Brings the copy up to date, given the allocations since the last call.  Calls "visit" for buffers
 * that may have left or joined the list.  Returns the length, or BD_UNKNOWN if that takes more
 * calls.
 */
extern uint64 bd_freelist_follow(uint64 allocations, void (*visit)(int buffer_id));

#endif /* BD_FREELIST_H */
