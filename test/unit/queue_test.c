/*
 * queue_test.c
 *		Pushers race a popper: nothing that the queue accepts is lost, doubled, torn or reordered.
 */
#include "postgres.h"

#include <pthread.h>
#include <sched.h>

#include "waits/queue.c" /* NOLINT(bugprone-suspicious-include) */
#include "tap.h"

#define CAPACITY 64
#define PUSHERS 4
#define EACH 20000

static BdQueue *queue;

static void *
push_all(void *pusher)
{
	for (uint32 i = 0; i < EACH; i++)
	{
		BdWait wait = {.ns = i, .event = *(const uint32 *) pusher, .page.block = ~i};

		while (!bd_queue_push(queue, &wait))
			sched_yield();
	}
	return NULL;
}

static void
test_bounds(void)
{
	BdWait wait = {0};
	int pushed = 0;
	int popped = 0;

	while (pushed <= CAPACITY && bd_queue_push(queue, &wait))
		pushed++;
	while (popped <= CAPACITY && bd_queue_pop(queue, &wait))
		popped++;
	tap_ok(pushed == CAPACITY && popped == CAPACITY, "it holds its capacity and refuses more");
}

static void
test_race(void)
{
	pthread_t threads[PUSHERS];
	uint32 pushers[PUSHERS];
	uint32 expected[PUSHERS] = {0};
	int wrong = 0;
	BdWait wait;

	for (uint32 i = 0; i < PUSHERS; i++)
	{
		pushers[i] = i;
		pthread_create(&threads[i], NULL, push_all, &pushers[i]);
	}
	for (int popped = 0; popped < PUSHERS * EACH; popped++)
	{
		while (!bd_queue_pop(queue, &wait))
			sched_yield();
		wrong +=
			wait.ns != expected[wait.event % PUSHERS]++ || wait.page.block != ~(uint32) wait.ns;
	}
	for (int i = 0; i < PUSHERS; i++)
		pthread_join(threads[i], NULL);
	tap_ok(wrong == 0, "each pusher's waits arrive whole and in order");
	tap_ok(!bd_queue_pop(queue, &wait), "and nothing else does");
}

int
main(void)
{
	queue = malloc(bd_queue_size(CAPACITY));
	bd_queue_init(queue, CAPACITY);
	test_bounds();
	test_race();
	free(queue);
	return tap_done();
}
