/*
 * probes.c
 *		Decides which wrappers this process has, and tells the sampler.
 *
 * A wrapper is installed when it is first needed and never removed, since another may have been
 * chained behind it.  When bd_probe_level drops, it passes its calls straight on.
 */
#include "postgres.h"

#include "core/process.h"
#include "waits/probes.h"

static bool lock_probe_tried;
static bool lock_probe_works;
static bool call_probes_tried;

bool
bd_probes_count_locks(void)
{
	return lock_probe_works && bd_probe_level >= BD_TRACK_LOCKS;
}

/* From a wrapper this finds nothing left to install, and so is safe there. */
void
bd_probes_update(void)
{
	BdProcessWaits *mine;

	if (bd_probe_level >= BD_TRACK_LOCKS && !lock_probe_tried)
	{
		lock_probe_tried = true;
		lock_probe_works = bd_install_lock_probe();
	}
	if (bd_probe_level >= BD_TRACK_ALL && !call_probes_tried)
	{
		call_probes_tried = true;
		bd_install_call_probes();
	}

	if (bd_waits.shared == NULL || MyProc == NULL)
		return;
	mine = bd_process_waits(bd_proc_number(MyProc));
	mine->counts_locks = bd_probes_count_locks();
	mine->counts_calls = bd_probe_level >= BD_TRACK_ALL;
	pg_write_barrier(); /* the flags before the pid that vouches for them */
	mine->pid = MyProcPid;
}
