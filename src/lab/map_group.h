/*
 * map_group.h
 *		The mapping table's hash, and the cache line of fingerprints that a lookup starts from.
 */
#ifndef BD_MAP_GROUP_H
#define BD_MAP_GROUP_H

#include "port/atomics.h"

#include "server/page.h"

#if defined(__x86_64__) && !defined(BD_MAP_PORTABLE)
#define BD_MAP_SSE2 /* part of every x86-64 CPU */
#include <emmintrin.h>
#endif

#define BD_MAP_LANES 28
#define BD_MAP_ALL_LANES ((1U << BD_MAP_LANES) - 1)
#define BD_MAP_FREE 0 /* the fingerprint of a free slot */

/* Written under the partition's lock, read without it.  The numbers are invariants in map.h. */
typedef struct BdMapGroup
{
	volatile uint64 fingerprints[BD_MAP_LANES / 4]; /* 16 bits a slot, lowest bits first */
	pg_atomic_uint32 version;						/* deletes from this group so far (4) */
	volatile uint32 overflow;						/* entries that probed past it (2) */
} BdMapGroup;

/* The two halves of a 128-bit product, combined: every input bit reaches every output bit. */
static inline uint64
bd_map_fold(uint64 a, uint64 b)
{
#ifdef HAVE_INT128
	uint128 product = (uint128) a * b;

	return (uint64) product ^ (uint64) (product >> 64);
#else
	uint64 low = (a & PG_UINT32_MAX) * (b & PG_UINT32_MAX);
	uint64 middle = (a >> 32) * (b & PG_UINT32_MAX) + (low >> 32);
	uint64 cross = (a & PG_UINT32_MAX) * (b >> 32) + (middle & PG_UINT32_MAX);

	return (a * b) ^ ((a >> 32) * (b >> 32) + (middle >> 32) + (cross >> 32));
#endif
}

/*
 * The constants are the fractional bits of the square roots of 2, 3 and 7.  One fold alone would be
 * nearly linear in the block number, and pile up the blocks of an unlucky relation.
 */
#define BD_MAP_SEED_RELATION UINT64CONST(0x6a09e667f3bcc908)
#define BD_MAP_SEED_BLOCK UINT64CONST(0xbb67ae8584caa73b)
#define BD_MAP_MIXER UINT64CONST(0xa54ff53a5f1d36f1)

static inline uint64
bd_map_hash(const BdPage *page)
{
	uint64 relation;
	uint64 block;

	memcpy(&relation, (const char *) page + offsetof(BdPage, relation.database), sizeof(relation));
	memcpy(&block, (const char *) page + offsetof(BdPage, fork), sizeof(block));
	return bd_map_fold(bd_map_fold(relation ^ BD_MAP_SEED_RELATION, block ^ BD_MAP_SEED_BLOCK) ^
						   page->relation.tablespace,
					   BD_MAP_MIXER);
}

/* Scales the upper half of a hash to 0 .. range - 1, without a division. */
static inline uint32
bd_map_scale(uint64 hash, uint32 range)
{
	return (uint32) (((hash >> 32) * range) >> 32);
}

static inline uint16
bd_map_fingerprint(uint64 hash)
{
	return (uint16) (hash | 1);
}

/* A bit for each slot with that fingerprint, four slots at a time in ordinary registers. */
static inline uint32
bd_map_match_portable(const BdMapGroup *group, uint16 fingerprint)
{
	const uint64 low_bits = UINT64CONST(0x7fff7fff7fff7fff);
	const uint64 pattern = fingerprint * UINT64CONST(0x0001000100010001);
	uint32 lanes = 0;

	for (int word = 0; word < BD_MAP_LANES / 4; word++)
	{
		uint64 difference = group->fingerprints[word] ^ pattern;

		/* The top bit of each lane that is zero.  No carry leaves a lane. */
		uint64 equal = ~(((difference & low_bits) + low_bits) | difference | low_bits);

		/* The product gathers bits 0, 16, 32 and 48 in bits 48 to 51. */
		lanes |= (uint32) (((equal >> 15) * UINT64CONST(0x0001000200040008)) >> 48) << (4 * word);
	}
	return lanes;
}

/* The same, as fast as the CPU can. */
static inline uint32
bd_map_match(const BdMapGroup *group, uint16 fingerprint)
{
#ifdef BD_MAP_SSE2
	const __m128i *line = (const __m128i *) group;
	const __m128i pattern = _mm_set1_epi16((int16) fingerprint);
	uint32 low = _mm_movemask_epi8(
		_mm_packs_epi16(_mm_cmpeq_epi16(line[0], pattern), _mm_cmpeq_epi16(line[1], pattern)));
	uint32 high = _mm_movemask_epi8(
		_mm_packs_epi16(_mm_cmpeq_epi16(line[2], pattern), _mm_cmpeq_epi16(line[3], pattern)));

	/* The last four lanes are the two counters. */
	return (low | high << 16) & BD_MAP_ALL_LANES;
#else
	return bd_map_match_portable(group, fingerprint);
#endif
}

static inline uint32
bd_map_used_lanes(const BdMapGroup *group)
{
	return bd_map_match(group, BD_MAP_FREE) ^ BD_MAP_ALL_LANES;
}

/* The other lanes of the word are stored as they were, so even a torn store leaves them whole. */
static inline void
bd_map_set_fingerprint(BdMapGroup *group, uint32 lane, uint16 fingerprint)
{
	volatile uint64 *word = &group->fingerprints[lane / 4];
	uint32 shift = 16 * (lane % 4);

	*word = (*word & ~(UINT64CONST(0xffff) << shift)) | (uint64) fingerprint << shift;
}

#endif /* BD_MAP_GROUP_H */
