/*
 * sample.c
 *		The sampler's look at what every process is waiting for.
 *
 * A process seen waiting is charged the whole measured interval, which is right on average.  It
 * counts as a new wait only if the previous sample saw it elsewhere, so counts are lower bounds.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "core/process.h"
#include "server/pool.h"
#include "server/procs.h"
#include "waits/causes.h"
#include "waits/sample.h"
#include "waits/totals.h"

/* The most buffers that one round searches for content waiters, and how many it remembers. */
#define SEARCH_BUDGET 65536
#define RECENT_BUFFERS 16

/* A search starts this far before the last find: new pages tend to be its neighbours. */
#define SEARCH_LEAD 256

typedef struct Sighting
{
	uint64 round; /* in which the rest was seen */
	int pid;
	int place;
	bool in_statement;
	bool probed; /* the process counts this wait itself */
	BdWait wait;
} Sighting;

/* All by process number, but for "busy", which lists the numbers seen in this round. */
static Sighting *sightings;
static Sighting *previous;
static int *busy;
static int *waiters;
static uint64 this_round = 1;

static bool
counts_itself(int number, int pid, uint32 event)
{
	const BdProcessWaits *process = bd_process_waits(number);
	const BdEvent *entry;

	if (event == 0 || process->pid != pid)
		return false;
	pg_read_barrier(); /* pairs with the barrier in bd_probes_update */
	if (bd_event_class(event) == PG_WAIT_LWLOCK)
		return process->counts_locks;
	entry = process->counts_calls ? bd_event_entry(event) : NULL;
	return entry != NULL && entry->wrapped;
}

/* Returns false if the process is absent, hidden, or idle in its main loop. */
static bool
look_at(int number)
{
	int pid = bd_proc_pid(number);
	uint32 event;
	BdQuery query = {0};
	bool in_statement = false;

	if (pid == 0)
		return false;
	event = bd_proc(number)->wait_event_info;
	if (bd_event_class(event) == PG_WAIT_ACTIVITY || bd_proc_hidden(number, pid))
		return false;
	if (event != WAIT_EVENT_CLIENT_READ)
		in_statement = bd_proc_query(number, &query);
	if (event == 0 && !in_statement)
		return false;

	previous[number] = sightings[number];
	sightings[number] = (Sighting){
		.round = this_round,
		.pid = pid,
		.place = BD_NO_PLACE,
		.in_statement = in_statement && bd_event_class(event) != PG_WAIT_CLIENT,
		.probed = counts_itself(number, pid, event),
		.wait = {.event = event, .source = BD_SAMPLED},
	};
	if (in_statement)
		sightings[number].wait.query = query;
	if (bd_event_class(event) == PG_WAIT_LWLOCK)
		sightings[number].wait.exclusive = bd_proc_wants_exclusive(number);
	return true;
}

static bool
lacks_place(int number, BdLockKind kind)
{
	const Sighting *sighting = &sightings[number];

	return sighting->round == this_round && !sighting->probed && sighting->place == BD_NO_PLACE &&
		   bd_lock_kind(sighting->wait.event) == kind;
}

/* Gives its place to the waiters of one lock, and returns how many needed it. */
static int
place_waiters(BdLockKind kind, const BdLockArray *locks, int place)
{
	int count = bd_list_waiters(locks, place, waiters);
	BdPage page = {0};
	bool has_page = count > 0 && kind == BD_CONTENT_LOCK && bd_buffer_page(place, &page);
	int placed = 0;

	for (int i = 0; i < count; i++)
	{
		Sighting *sighting = &sightings[waiters[i]];

		if (!lacks_place(waiters[i], kind))
			continue;
		sighting->place = place;
		sighting->wait.has_page = has_page;
		sighting->wait.page = page;
		placed++;
	}
	return placed;
}

static void
find_partitions(void)
{
	BdLockArray locks = bd_lock_array(BD_MAPPING_LOCK);

	for (int place = 0; place < locks.count; place++)
		(void) place_waiters(BD_MAPPING_LOCK, &locks, place);
}

/*
 * There is a content lock per buffer, too many to visit each round in a large pool.  So try those
 * that had waiters lately, then search on until every waiter is placed or the budget is spent.
 */
static void
find_buffers(int wanted)
{
	static int recent[RECENT_BUFFERS];
	static int next_recent;
	static int cursor;
	BdLockArray locks = bd_lock_array(BD_CONTENT_LOCK);
	int budget = Min(SEARCH_BUDGET, locks.count);
	int last_find = BD_NO_PLACE;

	for (int i = 0; i < RECENT_BUFFERS && wanted > 0; i++)
		wanted -= place_waiters(BD_CONTENT_LOCK, &locks, recent[i]);

	while (wanted > 0 && budget > 0)
	{
		int end = Min(locks.count - cursor, budget) + cursor;
		int place = bd_next_contended(&locks, cursor, end);
		int placed = place == BD_NO_PLACE ? 0 : place_waiters(BD_CONTENT_LOCK, &locks, place);

		if (placed > 0)
		{
			wanted -= placed;
			last_find = recent[next_recent] = place;
			next_recent = (next_recent + 1) % RECENT_BUFFERS;
		}
		if (place != BD_NO_PLACE)
			end = place + 1;
		budget -= end - cursor;
		cursor = end % locks.count;
	}
	if (last_find != BD_NO_PLACE)
		cursor = Max(last_find - SEARCH_LEAD, 0);
}

static void
find_places(int count)
{
	int wanted[BD_LOCK_KINDS + 1] = {0};

	for (int i = 0; i < count; i++)
	{
		const Sighting *sighting = &sightings[busy[i]];
		BdLockKind kind = bd_lock_kind(sighting->wait.event);

		if (kind != BD_LOCK_KINDS && !sighting->probed && bd_proc_is_queued(busy[i]))
			wanted[kind]++;
	}
	if (wanted[BD_MAPPING_LOCK] > 0)
		find_partitions();
	if (wanted[BD_CONTENT_LOCK] > 0)
		find_buffers(wanted[BD_CONTENT_LOCK]);
}

/* A process that was woken has left the list, but waits on until it gets a CPU. */
static void
compare_with_previous(Sighting *now, const Sighting *before)
{
	if (before->round != this_round - 1 || before->pid != now->pid ||
		before->probed != now->probed || before->wait.event != now->wait.event ||
		before->wait.exclusive != now->wait.exclusive)
		return;
	if (now->place == BD_NO_PLACE)
	{
		now->place = before->place;
		now->wait.has_page = before->wait.has_page;
		now->wait.page = before->wait.page;
	}

	/* In a large pool, the search may take several rounds to reach a waiter's buffer. */
	now->wait.continued = now->place == before->place ||
						  (before->place == BD_NO_PLACE && now->wait.event == BD_CONTENT_EVENT);
}

static void
count_activity(const BdWait *wait)
{
	uint64 *activity = bd_waits.shared->activity;

	activity[BD_ACTIVE] += wait->ns;
	if (wait->query.queryid != 0)
		bd_top_add(bd_waits.rankings[BD_ACTIVE_RANKING], &wait->query, wait->ns);

	if (wait->event == 0)
		activity[BD_RUNNING] += wait->ns;
	else if (bd_event_is_data_read(wait->event))
		activity[BD_READING] += wait->ns;
	else if (wait->event == WAIT_EVENT_DATA_FILE_WRITE)
		activity[BD_WRITING] += wait->ns;
	else if (wait->event == WAIT_EVENT_DATA_FILE_SYNC ||
			 wait->event == WAIT_EVENT_DATA_FILE_IMMEDIATE_SYNC)
		activity[BD_SYNCING] += wait->ns;
}

static void
count_sighting(int number, uint64 ns, bool after_reset)
{
	Sighting *sighting = &sightings[number];
	BdWait *wait = &sighting->wait;
	BdEvent *entry;

	wait->ns = ns;
	if (sighting->in_statement)
		count_activity(wait);
	if (wait->event == 0)
		return;

	entry = bd_event_entry(wait->event);
	if (entry != NULL)
		entry->seen_ns += ns;
	if (!after_reset)
		compare_with_previous(sighting, &previous[number]);
	if (!sighting->probed)
		bd_totals_add(wait, sighting->place);

	/* Only the lock probe reports queries: the others would have to share a queue (rule 4). */
	if (!sighting->probed || bd_event_class(wait->event) != PG_WAIT_LWLOCK)
	{
		BdWait for_causes = *wait;

		for_causes.continued =
			wait->continued && wait->query.queryid == previous[number].wait.query.queryid;
		bd_causes_add(&for_causes);
	}
}

pg_attribute_hot void
bd_sample_waits(const BdTick *tick)
{
	static uint32 generation;
	int procs = bd_proc_count();
	int count = 0;
	uint64 ns;

	/* A sampler's first round has no interval to charge. */
	if (sightings == NULL)
	{
		sightings = MemoryContextAllocZero(TopMemoryContext, procs * sizeof(Sighting));
		previous = MemoryContextAllocZero(TopMemoryContext, procs * sizeof(Sighting));
		busy = MemoryContextAlloc(TopMemoryContext, procs * sizeof(int));
		waiters = MemoryContextAlloc(TopMemoryContext, procs * sizeof(int));
		return;
	}

	this_round++;
	for (int number = 0; number < procs; number++)
	{
		if (look_at(number))
			busy[count++] = number;
	}
	find_places(count);

	LWLockAcquire(bd_waits.lock, LW_EXCLUSIVE);
	ns = bd_ns_since_reset(tick->now_ns - tick->elapsed_ns, tick->now_ns);
	bd_waits.shared->activity[BD_COVERED] += ns;
	if (ns > 0)
	{
		for (int i = 0; i < count; i++)
			count_sighting(busy[i], ns, generation != bd_waits.shared->generation);
		generation = bd_waits.shared->generation;
	}
	bd_causes_drain();
	LWLockRelease(bd_waits.lock);
}
