/*
 * alias.c
 *		Shows a DSM segment at the same address in several processes.
 *
 * The server attaches a segment wherever the kernel likes, which will not do for a structure that
 * stores pointers.  Linux can duplicate a shared mapping at an address of our choice.
 */
#include "postgres.h"

#include <sys/mman.h>

#include "storage/shmem.h"

#include "server/alias.h"

#if defined(MAP_FIXED_NOREPLACE) && defined(MREMAP_FIXED) && SIZEOF_VOID_P == 8

static bool
alias_at(void *segment, Size size, void *address)
{
	/* MREMAP_FIXED would replace whatever is there, so reserve the range first. */
	void *reserved = mmap(address, size, PROT_NONE,
						  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
	int failure;

	if (reserved == MAP_FAILED)
		return false;
	if (reserved == address &&
		mremap(segment, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, address) == address)
		return true;

	/* A kernel that does not know MAP_FIXED_NOREPLACE picks another address. */
	failure = reserved == address ? errno : EEXIST;
	munmap(reserved, size);
	errno = failure;
	return false;
}

static void *
make_alias(void *segment, Size size, void *address)
{
	/* Far from the heap and the libraries, for address spaces of 47, 42 and 39 bits. */
	static const uintptr_t candidates[] = {(uintptr_t) 1 << 45, (uintptr_t) 1 << 40,
										   (uintptr_t) 1 << 37};

	if (address != NULL)
		return alias_at(segment, size, address) ? address : NULL;
	for (int i = 0; i < (int) lengthof(candidates); i++)
	{
		if (alias_at(segment, size, (void *) candidates[i]))
			return (void *) candidates[i];
	}
	return NULL;
}

#else

static void *
make_alias(void *segment, Size size, void *address)
{
	errno = ENOSYS;
	return NULL;
}

#endif

void *
bd_alias_segment(dsm_segment *segment, void *address)
{
	void *own = dsm_segment_address(segment);

	/* Under min_dynamic_shared_memory it may lie in the main segment, which everyone inherits. */
	if (ShmemAddrIsValid(own))
		return own;

	address = make_alias(own, dsm_segment_map_length(segment), address);
	if (address == NULL)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("could not map shared memory at the same address in every worker: %m"),
			errhint(
				"This needs 64-bit Linux, or a min_dynamic_shared_memory that holds the benchmark."));
	return address;
}
