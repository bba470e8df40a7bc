/*
 * host.c
 *		What the operating system says about the server's cores and files.
 */
#include "postgres.h"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/relpath.h"
#include "storage/bufmgr.h"
#include "storage/fd.h"

#include "server/compat.h"
#include "server/host.h"

/* In a container this is the container's own group.  It holds "max" or "QUOTA PERIOD". */
#define CPU_QUOTA_FILE "/sys/fs/cgroup/cpu.max"

/* In cores, or 0 if there is none. */
static double
cpu_quota(void)
{
	FILE *file = AllocateFile(CPU_QUOTA_FILE, "r");
	char line[64];
	double cores = 0;

	if (file == NULL)
		return 0;
	if (fgets(line, sizeof(line), file) != NULL)
	{
		char *rest;
		double quota = strtod(line, &rest);
		double period = strtod(rest, NULL);

		if (quota > 0 && period > 0)
			cores = quota / period;
	}
	FreeFile(file);
	return cores;
}

double
bd_core_count(void)
{
	double cores = (double) sysconf(_SC_NPROCESSORS_ONLN);
	double quota = cpu_quota();

#ifdef CPU_COUNT
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		cores = CPU_COUNT(&allowed);
#endif
	cores = Max(cores, 1);
	return quota > 0 ? Min(cores, quota) : cores;
}

/* The storage manager would keep the files open, and raise an error for one just dropped. */
uint64
bd_storage_blocks(const BdRelation *storage, uint64 limit)
{
	RelFileLocator locator = {storage->tablespace, storage->database, storage->relfilenode};
	uint64 blocks = 0;

#if PG_VERSION_NUM >= 180000
	RelPathStr first_segment = relpathperm(locator, MAIN_FORKNUM);
	const char *path = first_segment.str;
#else
	const char *path = relpathperm(locator, MAIN_FORKNUM);
#endif

	for (uint64 segment = 0; blocks <= limit && blocks == segment * RELSEG_SIZE; segment++)
	{
		struct stat file;

		if (stat(segment == 0 ? path : psprintf("%s.%u", path, (unsigned) segment), &file) != 0)
			break;
		blocks += (uint64) file.st_size / BLCKSZ;
	}
	return blocks;
}
