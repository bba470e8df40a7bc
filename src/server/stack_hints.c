/*
 * stack_hints.c
 *		Works out, in a process about to sleep on an LWLock, which lock and which page it is after.
 *
 * The wait lists alone cannot place most short waits: by the time we look, the holder has already
 * taken us off the list.  But LWLockAcquire needs the lock's address after the sleep, so it is in a
 * callee-saved register or spilled close by.  Addresses of other locks lie there too, which makes
 * each such word a hint and no more.
 *
 * 1. A hint is compared as a number and turned into a checked index.  It is never followed.
 * 2. A hint is confirmed if we are at either end of that lock's wait list.
 * 3. The server's code is fixed, so the true address is always at the same position.  Each
 *    confirmed wait strikes out the positions that did not hold it.
 * 4. An unconfirmed hint is accepted only if it is the sole one at the positions left.
 * 5. If the wait list ever contradicts all of those, none is left, and from then on only the wait
 *    list counts.
 *
 * A content lock belongs to a buffer that we have pinned, which gives the page.  A mapping lock is
 * taken for a BufferTag on a caller's stack, so we look for bytes that could be a tag and that hash
 * to the partition.  A stale tag passes that test 1 time in 128; when several pass, the one whose
 * whole hash is also on the stack wins.  That is why such a page is only "inferred".
 */
#include "postgres.h"

#include "catalog/pg_tablespace_d.h"

#include "server/pool.h"
#include "server/procs.h"
#include "server/stack_hints.h"

#define SPILLED_WORDS 5	 /* rbx and r12 to r15, below the frame address; rbp is at it */
#define LOCK_WORDS 20	 /* how far we look for the lock's address */
#define WINDOW_WORDS 128 /* and for the tag */
#define WINDOW_INTS (2 * WINDOW_WORDS)
#define TAG_INTS ((int) (sizeof(BdPage) / sizeof(uint32)))

typedef union Window
{
	uint64 words[WINDOW_WORDS];
	uint32 ints[WINDOW_INTS];
} Window;

#if defined(__GLIBC__) && defined(__x86_64__)

extern void *__libc_stack_end;

/*
 * The only function that reads other functions' frames.  What lies past the stack's end reads as 0.
 * The volatile keeps the loop from becoming a memcpy, which a sanitizer would check.
 */
__attribute__((no_sanitize_address)) static pg_noinline void
copy_stack(const void *frame, Window *window, int words)
{
	const volatile uint64 *start = (const volatile uint64 *) frame - SPILLED_WORDS;
	intptr_t room = ((intptr_t) __libc_stack_end - (intptr_t) start) / (intptr_t) sizeof(uint64);

	for (int i = 0; i < words; i++)
		window->words[i] = i < room ? start[i] : 0;
}

#else

static void
copy_stack(const void *frame, Window *window, int words)
{
	memset(window, 0, sizeof(*window));
}

#endif

static int
place_of_address(const BdLockArray *locks, uint64 address)
{
	uint64 offset = address - (uintptr_t) locks->first;

	if (offset >= (uint64) locks->stride * locks->count || offset % locks->stride != 0)
		return BD_NO_PLACE;
	return (int) (offset / locks->stride);
}

static int
partition_whose_list_we_end(const BdLockArray *locks, int me)
{
	for (int place = 0; place < locks->count; place++)
	{
		if (bd_proc_ends_list(locks, place, me))
			return place;
	}
	return BD_NO_PLACE;
}

/* Points 3 and 5.  The shared word is written only when it changes. */
static void
keep_positions_of(int place, const int *hints, pg_atomic_uint32 *positions)
{
	uint32 holding = 0;

	for (int i = 0; i < LOCK_WORDS; i++)
		holding |= (uint32) (hints[i] == place) << i;
	if (pg_atomic_read_u32(positions) & ~holding)
		pg_atomic_fetch_and_u32(positions, holding);
}

/* Point 4. */
static int
sole_hint(const int *hints, uint32 positions)
{
	int sole = BD_NO_PLACE;

	for (int i = 0; i < LOCK_WORDS; i++)
	{
		if (hints[i] == BD_NO_PLACE || !(positions & (1U << i)))
			continue;
		if (sole != BD_NO_PLACE && sole != hints[i])
			return BD_NO_PLACE;
		sole = hints[i];
	}
	return sole;
}

static void
find_place(BdLockKind kind, const Window *window, pg_atomic_uint32 *positions, BdAwaited *awaited)
{
	BdLockArray locks = bd_lock_array(kind);
	int me = bd_proc_number(MyProc);
	int hints[LOCK_WORDS];
	int listed = BD_NO_PLACE;

	for (int i = 0; i < LOCK_WORDS; i++)
	{
		hints[i] = place_of_address(&locks, window->words[i]);
		if (listed == BD_NO_PLACE && hints[i] != BD_NO_PLACE &&
			bd_proc_ends_list(&locks, hints[i], me))
			listed = hints[i];
	}
	if (listed == BD_NO_PLACE && kind == BD_MAPPING_LOCK && bd_proc_is_queued(me))
		listed = partition_whose_list_we_end(&locks, me);

	awaited->confirmed = listed != BD_NO_PLACE;
	if (awaited->confirmed)
		keep_positions_of(listed, hints, positions);
	awaited->place = awaited->confirmed ? listed : sole_hint(hints, pg_atomic_read_u32(positions));
}

/* An eviction waits for the victim's page, which may belong to any database. */
static bool
could_be_tag(const BdPage *page)
{
	const BdRelation *relation = &page->relation;

	return (uint32) page->fork <= MAX_FORKNUM && relation->tablespace >= DEFAULTTABLESPACE_OID &&
		   OidIsValid(relation->relfilenode) && page->block != InvalidBlockNumber &&
		   (relation->tablespace == GLOBALTABLESPACE_OID) == !OidIsValid(relation->database);
}

static bool
window_holds(const Window *window, uint32 value)
{
	bool found = false;

	for (int i = 0; i < WINDOW_INTS; i++)
		found |= window->ints[i] == value;
	return found;
}

/* Pointers and counters can pass could_be_tag, but seldom name both of these rightly. */
static bool
is_of_this_database(const BdPage *page)
{
	return page->relation.database == MyDatabaseId ||
		   page->relation.tablespace == DEFAULTTABLESPACE_OID ||
		   page->relation.tablespace == GLOBALTABLESPACE_OID;
}

static bool
find_tag(const Window *window, int partition, BdPage *found)
{
	int best = 0;
	bool tied = false;

	for (int i = 0; i + TAG_INTS <= WINDOW_INTS; i++)
	{
		BdPage page;
		uint32 hash;
		int evidence;

		memcpy(&page, &window->ints[i], sizeof(page));
		if (!could_be_tag(&page))
			continue;
		hash = bd_page_hash(&page);
		if ((int) BufTableHashPartition(hash) != partition)
			continue;

		evidence = 2 * window_holds(window, hash) + is_of_this_database(&page);
		if (evidence > best)
		{
			*found = page;
			best = evidence;
			tied = false;
		}
		else if (evidence > 0 && evidence == best && !bd_page_equal(found, &page))
			tied = true;
	}
	return best > 0 && !tied;
}

BdAwaited
bd_find_awaited(BdLockKind kind, const void *frame, pg_atomic_uint32 *positions)
{
	BdAwaited awaited = {0};
	Window window;

	copy_stack(frame, &window, kind == BD_MAPPING_LOCK ? WINDOW_WORDS : LOCK_WORDS);
	find_place(kind, &window, positions, &awaited);
	if (awaited.place == BD_NO_PLACE)
		return awaited;

	if (kind == BD_MAPPING_LOCK)
		awaited.has_page = find_tag(&window, awaited.place, &awaited.page);
	else
		awaited.has_page = bd_buffer_page(awaited.place, &awaited.page);
	return awaited;
}
