/*
 * replay.c
 *		Times the WAL records that remove pages from the pool.
 *
 * We stand in for three redo functions in the server's table of resource managers.  An error here
 * would stop recovery, so nothing is allocated, and the server is asked only for what the redo
 * function is about to ask itself.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "commands/dbcommands_xlog.h"
#include "utils/wait_event.h"

#include "core/clock.h"
#include "drops/database.h"
#include "drops/probes.h"
#include "drops/replay.h"
#include "drops/stopwatch.h"
#include "drops/store.h"
#include "server/procs.h"
#include "server/redo.h"

#define WAIT_CLASS_MASK 0xFF000000U

static RmgrData transactions;
static RmgrData storage;
static RmgrData databases;

/*
 * Before it removes a file, redo advances the minimum recovery point, which syncs the control file.
 * Doing that just ahead of it keeps the sync out of the scan's time.  It is always safe: writing
 * any buffer could advance the point to the end of this record as well.
 */
static void
time_redo(const RmgrData *manager, XLogReaderState *record, BdDrop *drop)
{
	uint64 start_ns = bd_now_ns();

	XLogFlush(record->EndRecPtr);
	drop->figures[BD_FIGURE_WAL_NS] = bd_now_ns() - start_ns;

	bd_drops->replay_dropping = true;
	bd_removal_start(BD_REMOVAL_DIRECT, bd_probes_ready());
	manager->rm_redo(record);
	bd_removal_stop(drop);
	bd_drops->replay_dropping = false;
}

static void
publish(BdDrop *drop, const BdRelation *files, int count, uint64 blocks)
{
	drop->replayed = true;
	drop->database = files[0].database;
	drop->figures[BD_FIGURE_FILES] = count;
	bd_drop_list_files(drop, files, count);
	if (blocks == BD_SIZE_UNKNOWN)
		bd_drop_scanned(drop, BD_REASON_SIZE_UNKNOWN, 1);
	else if (bd_redo_is_targeted(blocks))
		bd_drop_targeted(drop, blocks);
	else
		bd_drop_scanned(drop, BD_REASON_TOO_MANY_BLOCKS, 1);
	bd_drop_publish(drop);
}

static pg_noinline void
redo_removal(XLogReaderState *record)
{
	BdRedoRemoval removal = bd_redo_read_removal(record);
	uint64 blocks = bd_redo_removal_blocks(&removal);
	BdDrop drop;

	/* The record does not say whether a DROP, a TRUNCATE or a rewrite made the files obsolete. */
	bd_drop_init(&drop, removal.abort ? BD_OP_ABORT : BD_OP_DROP);
	time_redo(&transactions, record, &drop);
	if (removal.count > 0)
		publish(&drop, removal.files, removal.count, blocks);
}

static void
redo_transaction(XLogReaderState *record)
{
	if (unlikely(bd_redo_removes_files(record)) && bd_probe_level != BD_TRACK_SAMPLES)
		redo_removal(record);
	else
		transactions.rm_redo(record);
}

static pg_noinline void
redo_truncation(XLogReaderState *record, const BdRedoTruncation *truncation)
{
	/* VACUUM leaves a visibility map behind.  A table made in this transaction has none. */
	bool by_statement =
		truncation->length == 0 && truncation->old_lengths[VISIBILITYMAP_FORKNUM] == 0;
	BdDrop drop;

	bd_drop_init(&drop, by_statement || !truncation->cuts_main_fork ? BD_OP_TRUNCATE
																	: BD_OP_VACUUM_TRUNCATE);
	time_redo(&storage, record, &drop);
	publish(&drop, &truncation->file, 1, bd_redo_truncation_blocks(truncation));
}

static void
redo_storage(XLogReaderState *record)
{
	BdRedoTruncation truncation;

	if (bd_probe_level != BD_TRACK_SAMPLES && bd_redo_read_truncation(record, &truncation))
		redo_truncation(record, &truncation);
	else
		storage.rm_redo(record);
}

static void
redo_database(XLogReaderState *record)
{
	BdDrop drop;

	if (bd_probe_level == BD_TRACK_SAMPLES ||
		(XLogRecGetInfo(record) & ~XLR_INFO_MASK) != XLOG_DBASE_DROP)
	{
		databases.rm_redo(record);
		return;
	}
	bd_drops->replay_dropping = true;
	bd_database_removal_start();
	databases.rm_redo(record);
	bd_database_removal_stop(&drop, ((xl_dbase_drop_rec *) XLogRecGetData(record))->db_id);
	bd_drops->replay_dropping = false;
	drop.replayed = true;
	bd_drop_publish(&drop);
}

static void
set_replay_running(bool running)
{
	BdReplayClock *clock;

	if (bd_drops == NULL)
		return;
	clock = &bd_drops->replay;
	LWLockAcquire(bd_drops_lock, LW_EXCLUSIVE);
	clock->earlier_ns = bd_replay_elapsed_ns(clock);
	clock->since_ns = running ? bd_now_ns() : 0;
	clock->process = bd_proc_number(MyProc);
	LWLockRelease(bd_drops_lock);
}

static void
start_replay(void)
{
	if (storage.rm_startup != NULL)
		storage.rm_startup();
	set_replay_running(true);
}

static void
end_replay(void)
{
	set_replay_running(false);
	if (storage.rm_cleanup != NULL)
		storage.rm_cleanup();
}

void
bd_replay_load(void)
{
	transactions = RmgrTable[RM_XACT_ID];
	storage = RmgrTable[RM_SMGR_ID];
	databases = RmgrTable[RM_DBASE_ID];
	RmgrTable[RM_XACT_ID].rm_redo = redo_transaction;
	RmgrTable[RM_SMGR_ID].rm_redo = redo_storage;
	RmgrTable[RM_SMGR_ID].rm_startup = start_replay;
	RmgrTable[RM_SMGR_ID].rm_cleanup = end_replay;
	RmgrTable[RM_DBASE_ID].rm_redo = redo_database;
}

static bool
is_idle(uint32 wait_event)
{
	return (wait_event & WAIT_CLASS_MASK) == PG_WAIT_ACTIVITY ||
		   (wait_event & WAIT_CLASS_MASK) == PG_WAIT_TIMEOUT ||
		   wait_event == WAIT_EVENT_RECOVERY_PAUSE;
}

pg_attribute_hot void
bd_replay_sample(const BdTick *tick)
{
	static bool recovered; /* spares a primary's rounds the call */
	BdReplayClock *clock = &bd_drops->replay;

	recovered = recovered || !RecoveryInProgress();
	if (recovered || bd_track == BD_TRACK_SAMPLES)
		return;
	LWLockAcquire(bd_drops_lock, LW_EXCLUSIVE);
	if (clock->since_ns != 0 && !is_idle(bd_proc(clock->process)->wait_event_info))
	{
		clock->busy_ns += tick->elapsed_ns;
		if (bd_drops->replay_dropping)
			clock->dropping_ns += tick->elapsed_ns;
	}
	LWLockRelease(bd_drops_lock);
}
