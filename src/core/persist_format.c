/*
 * persist_format.c
 *		Puts sections into the saved file's bytes, and takes them out again.
 *
 * A section sees only its own bytes, and only after the checksum has matched.  It must still check
 * them: a checksum tells nothing about the build that wrote it.
 */
#include "postgres.h"

#include "port/pg_crc32c.h"

#include "core/persist_format.h"

#define MAGIC "BUFDIAG\n"
#define MAGIC_SIZE 8
#define NAME_SIZE 16
#define CHECKSUM_SIZE sizeof(uint32)

typedef struct Header
{
	char magic[MAGIC_SIZE];
	uint32 version;
	uint32 major;
	uint64 system_identifier;
} Header;

static void
archive_header(BdArchive *file, Header *header)
{
	bd_archive_bytes(file, header->magic, MAGIC_SIZE);
	bd_archive_u32(file, &header->version);
	bd_archive_u32(file, &header->major);
	bd_archive_u64(file, &header->system_identifier);
}

static uint32
checksum(const uint8 *bytes, size_t size)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, bytes, size);
	FIN_CRC32C(crc);
	return crc;
}

static void
save_section(BdArchive *file, const BdSection *section)
{
	char name[NAME_SIZE] = {0};
	uint32 size = 0;
	BdArchive at_size;
	size_t start;

	strlcpy(name, section->name, sizeof(name));
	bd_archive_bytes(file, name, sizeof(name));
	at_size = *file;
	bd_archive_u32(file, &size);
	start = file->used;
	section->archive(file);
	size = (uint32) (file->used - start);
	bd_archive_u32(&at_size, &size);
}

size_t
bd_format_save(const BdSection *sections, const BdCluster *cluster, uint8 *bytes, size_t size)
{
	BdArchive file = {.version = BD_FORMAT_VERSION, .size = size};
	Header header = {.version = BD_FORMAT_VERSION,
					 .major = cluster->major,
					 .system_identifier = cluster->system_identifier};
	uint32 sum;

	file.bytes = bytes;
	memcpy(header.magic, MAGIC, MAGIC_SIZE);
	archive_header(&file, &header);
	for (const BdSection *section = sections; section->name != NULL; section++)
		save_section(&file, section);
	sum = bytes != NULL ? checksum(bytes, file.used) : 0;
	bd_archive_u32(&file, &sum);
	return file.damaged ? 0 : file.used;
}

/*
 * Sections come in the order of the list, so none is restored twice.  One that an older build did
 * not write stays empty.
 */
static const char *
restore_sections(const BdSection *next, BdArchive *file)
{
	while (file->used < file->size)
	{
		char name[NAME_SIZE];
		uint32 size = 0;
		BdArchive part = *file;

		bd_archive_bytes(file, name, sizeof(name));
		bd_archive_u32(file, &size);
		if (!bd_archive_check(file, size <= file->size - file->used))
			return "A section runs past its end.";
		while (next->name != NULL && strncmp(next->name, name, sizeof(name)) != 0)
			next++;
		if (next->name == NULL)
			return "A section is unknown, repeated or out of order.";

		part.used = file->used;
		part.size = file->used + size;
		next->archive(&part);
		if (!bd_archive_check(&part, part.used == part.size))
			return "The contents of a section are invalid.";
		file->used = part.used;
		next++;
	}
	return NULL;
}

const char *
bd_format_restore(const BdSection *sections, const BdCluster *cluster, uint8 *bytes, size_t size)
{
	BdArchive file = {.restoring = true, .size = size - Min(size, CHECKSUM_SIZE)};
	BdArchive trailer;
	Header header = {0};
	uint32 sum = 0;

	file.bytes = bytes;
	archive_header(&file, &header);
	if (file.damaged)
		return "It is too short.";
	if (memcmp(header.magic, MAGIC, MAGIC_SIZE) != 0)
		return "It was not written by buffer_diag.";
	if (header.version == 0 || header.version > BD_FORMAT_VERSION)
		return "Its format version is unknown to this library.";

	trailer = (BdArchive){.restoring = true, .bytes = bytes, .size = size, .used = file.size};
	bd_archive_u32(&trailer, &sum);
	if (sum != checksum(bytes, file.size))
		return "Its checksum is wrong: it is cut or damaged.";
	if (header.major != cluster->major)
		return "It was written by another major version of the server.";
	if (header.system_identifier != cluster->system_identifier)
		return "It was written by another cluster.";

	file.version = header.version;
	return restore_sections(sections, &file);
}
