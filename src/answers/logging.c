/*
 * logging.c
 *		Writes critical findings to the server log, for when nobody can log in.
 */
#include "postgres.h"

#include "utils/guc.h"
#include "utils/timestamp.h"

#include "answers/findings.h"
#include "answers/logging.h"
#include "core/clock.h"

#define WINDOW_SECONDS 15

/* Each finding is logged at most once in this time. */
#define QUIET_NS (300 * BD_NS_PER_S)

static bool log_findings = true;

void
bd_define_log_findings(void)
{
	DefineCustomBoolVariable("buffer_diag.log_findings", "Logs critical findings as they happen.",
							 "Each finding is logged at most once in five minutes.", &log_findings,
							 true, PGC_SIGHUP, 0, NULL, NULL, NULL);
}

void
bd_log_findings(void)
{
	static uint64 quiet_until_ns[BD_FINDING_CODES];
	BdWindow window;
	BdCase *verdict;

	if (!log_findings)
		return;
	window =
		bd_read_window(GetCurrentTimestamp() - WINDOW_SECONDS * USECS_PER_SEC, DT_NOEND, false);
	if (window.count == 0)
		return;

	verdict = bd_judge(&window);
	for (int i = 0; i < verdict->count && verdict->findings[i].severity == BD_CRITICAL; i++)
	{
		const BdFinding *finding = &verdict->findings[i];

		if (bd_now_ns() < quiet_until_ns[finding->code])
			continue;
		quiet_until_ns[finding->code] = bd_now_ns() + QUIET_NS;
		ereport(LOG,
				errmsg("buffer_diag: critical finding %s in the last %d seconds%s",
					   bd_finding_names[finding->code], WINDOW_SECONDS,
					   finding->queryid == 0
						   ? ""
						   : psprintf(", query id %lld", (long long) finding->queryid)),
				errdetail_internal("%s", finding->evidence), errhint("%s", finding->advice));
	}
}
