/*
 * probes.h
 *		The wrappers that count waits exactly, in processes that are opted in.
 */
#ifndef BD_PROBES_H
#define BD_PROBES_H

#include "server/procs.h"
#include "waits/shared.h"

/* Installs the wrappers that bd_probe_level calls for, and tells the sampler what they cover. */
extern void bd_probes_update(void);

/* Whether this process counts its own lock waits. */
extern bool bd_probes_count_locks(void);

/* Each redirects its functions.  The first returns whether it could. */
extern bool bd_install_lock_probe(void);
extern void bd_install_call_probes(void);

/* This process's slot.  A process that inherited its wrappers announces itself here, once. */
static inline BdProcessWaits *
bd_my_waits(void)
{
	BdProcessWaits *mine = bd_process_waits(bd_proc_number(MyProc));

	if (unlikely(mine->pid != MyProcPid))
		bd_probes_update();
	return mine;
}

#endif /* BD_PROBES_H */
