/*
 * queue.c
 *		A bounded queue with a turn number in each cell, after Dmitry Vyukov's design.
 *
 * Push number n uses cell n % capacity.  That cell's turn is n while it is free for that push,
 * n + 1 once it is filled, and n + capacity once it has been popped.
 *
 * A pusher that loses the CPU between claiming and filling a cell holds up the popper, never
 * another pusher.  It cannot die there, short of a crash, which makes a new queue.
 */
#include "postgres.h"

#include "waits/queue.h"

static BdQueueCell *
cell_for(BdQueue *queue, uint64 number)
{
	return &queue->cells[number & (queue->capacity - 1)];
}

Size
bd_queue_size(uint32 capacity)
{
	return offsetof(BdQueue, cells) + capacity * sizeof(BdQueueCell);
}

void
bd_queue_init(BdQueue *queue, uint32 capacity)
{
	pg_atomic_init_u64(&queue->pushed, 0);
	queue->popped = 0;
	queue->capacity = capacity;
	for (uint32 i = 0; i < capacity; i++)
		pg_atomic_init_u64(&queue->cells[i].turn, i);
}

bool
bd_queue_push(BdQueue *queue, const BdWait *wait)
{
	uint64 number = pg_atomic_read_u64(&queue->pushed);
	BdQueueCell *cell;

	/* Each retry means that another push has succeeded. */
	do
	{
		cell = cell_for(queue, number);
		if (pg_atomic_read_u64(&cell->turn) < number)
			return false;
	} while (!pg_atomic_compare_exchange_u64(&queue->pushed, &number, number + 1));

	/* The exchange is a full barrier, so the cell is written after it was seen free. */
	cell->wait = *wait;
	pg_write_barrier(); /* the contents before the turn that announces them */
	pg_atomic_write_u64(&cell->turn, number + 1);
	return true;
}

pg_attribute_hot bool
bd_queue_pop(BdQueue *queue, BdWait *wait)
{
	uint64 number = queue->popped;
	BdQueueCell *cell = cell_for(queue, number);

	if (pg_atomic_read_u64(&cell->turn) != number + 1)
		return false;
	pg_read_barrier(); /* pairs with the pusher's write barrier */
	*wait = cell->wait;
	pg_memory_barrier(); /* finish reading before a pusher may write */
	pg_atomic_write_u64(&cell->turn, number + queue->capacity);
	queue->popped++;
	return true;
}
