/*
 * scheduler.h
 *		Asks the kernel to let this process run on time.
 */
#ifndef BD_SCHEDULER_H
#define BD_SCHEDULER_H

/* Asks for short turns on the CPU, which come sooner but add up to no more.  May not work. */
extern void bd_request_short_turns(void);

#endif /* BD_SCHEDULER_H */
