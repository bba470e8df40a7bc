/*
 * drops.c
 *		Times a redo function alone, which the noise of real replay would hide.
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/xact.h"
#include "access/xlog_internal.h"
#include "fmgr.h"

#include "core/clock.h"

PG_FUNCTION_INFO_V1(bd_test_time_commit_redo);

/* Marking a committed transaction as committed changes nothing. */
Datum
bd_test_time_commit_redo(PG_FUNCTION_ARGS)
{
	TransactionId xid = PG_GETARG_TRANSACTIONID(0);
	int32 loops = PG_GETARG_INT32(1);
	void (*redo)(XLogReaderState *) = PG_GETARG_BOOL(2) ? RmgrTable[RM_XACT_ID].rm_redo : xact_redo;
	struct
	{
		TimestampTz time;
		xl_xact_xinfo contents;
		xl_xact_dbinfo database;
	} data = {.contents = {XACT_XINFO_HAS_DBINFO}};
	DecodedXLogRecord decoded = {
		.header = {.xl_xid = xid,
				   .xl_rmid = RM_XACT_ID,
				   .xl_info = XLOG_XACT_COMMIT | XLOG_XACT_HAS_INFO},
		.main_data = (char *) &data,
		.main_data_len = sizeof(data),
		.max_block_id = -1,
	};
	XLogReaderState reader = {.record = &decoded};
	uint64 start_ns;

	if (!TransactionIdDidCommit(xid))
		elog(ERROR, "transaction %u has not committed", xid);
	start_ns = bd_now_ns();
	for (int32 i = 0; i < loops; i++)
		redo(&reader);
	PG_RETURN_FLOAT8((double) (bd_now_ns() - start_ns) / loops);
}
