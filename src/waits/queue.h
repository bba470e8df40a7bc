/*
 * queue.h
 *		Carries waits from wrappers, which may take no lock, to tables, which need one.
 *
 * Any number of processes may push at once.  Only one at a time may pop.  Usable without a backend.
 */
#ifndef BD_QUEUE_H
#define BD_QUEUE_H

#include "port/atomics.h"

#include "waits/wait.h"

typedef struct BdQueueCell
{
	pg_atomic_uint64 turn;
	BdWait wait;
} BdQueueCell;

typedef struct BdQueue
{
	pg_atomic_uint64 pushed;
	uint64 capacity;
	char pushers_line[PG_CACHE_LINE_SIZE - sizeof(pg_atomic_uint64) - sizeof(uint64)];
	uint64 popped;
	char poppers_line[PG_CACHE_LINE_SIZE - sizeof(uint64)];
	BdQueueCell cells[FLEXIBLE_ARRAY_MEMBER];
} BdQueue;

/* A capacity is a power of two, and at least 2. */
extern Size bd_queue_size(uint32 capacity);
extern void bd_queue_init(BdQueue *queue, uint32 capacity);

/* Never waits.  Returns false if the queue is full. */
extern bool bd_queue_push(BdQueue *queue, const BdWait *wait);

/* Returns false if nothing is ready. */
extern bool bd_queue_pop(BdQueue *queue, BdWait *wait);

#endif /* BD_QUEUE_H */
