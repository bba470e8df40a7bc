/*
 * redirect.c
 *		Routes the server's calls of a C library function through a wrapper.
 *
 * The executable reaches each imported function through a pointer that the dynamic linker filled
 * in.  We replace that pointer.  No machine code is modified, and other libraries, which have
 * slots of their own, are not affected.
 */
#include "postgres.h"

#include "server/redirect.h"

#if !defined(BD_NO_REDIRECT) && defined(__linux__) && defined(__GLIBC__) && defined(__x86_64__) && \
	defined(__LP64__)

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

/* A function may be imported twice: once to be called, once to have its address taken. */
#define MAX_SLOTS 2

typedef struct Executable
{
	uintptr_t base;
	const Elf64_Dyn *dynamic;
	uintptr_t relro_start; /* the pages that the dynamic linker made read-only */
	uintptr_t relro_end;
	uintptr_t page_size;
} Executable;

/* dl_iterate_phdr callback.  The first object is the executable. */
static int
describe_executable(struct dl_phdr_info *object, size_t size, void *result)
{
	Executable *exe = result;

	exe->base = object->dlpi_addr;
	exe->page_size = (uintptr_t) sysconf(_SC_PAGESIZE);
	for (int i = 0; i < object->dlpi_phnum; i++)
	{
		const Elf64_Phdr *header = &object->dlpi_phdr[i];
		uintptr_t start = exe->base + header->p_vaddr;

		/* The linker turns offsets into addresses only in a writable dynamic section. */
		if (header->p_type == PT_DYNAMIC && (header->p_flags & PF_W))
			exe->dynamic = (const Elf64_Dyn *) start;
		else if (header->p_type == PT_GNU_RELRO)
		{
			/* It rounds both ends down, so a last partial page stays writable. */
			exe->relro_start = TYPEALIGN_DOWN(exe->page_size, start);
			exe->relro_end = TYPEALIGN_DOWN(exe->page_size, start + header->p_memsz);
		}
	}
	return 1;
}

static uintptr_t
dynamic_value(const Executable *exe, Elf64_Sxword tag)
{
	for (const Elf64_Dyn *entry = exe->dynamic; entry && entry->d_tag != DT_NULL; entry++)
	{
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	}
	return 0;
}

/* Adds the slots that one relocation table has for "name", and returns the new count. */
static int
find_slots(const Executable *exe, Elf64_Sxword table_tag, Elf64_Sxword size_tag, const char *name,
		   BdFunction **slots, int found)
{
	const Elf64_Sym *symbols = (const Elf64_Sym *) dynamic_value(exe, DT_SYMTAB);
	const char *strings = (const char *) dynamic_value(exe, DT_STRTAB);
	const Elf64_Rela *table = (const Elf64_Rela *) dynamic_value(exe, table_tag);
	size_t count = dynamic_value(exe, size_tag) / sizeof(Elf64_Rela);

	if (symbols == NULL || strings == NULL || table == NULL)
		return found;

	/* DT_RELA starts with tens of thousands of relocations that have no symbol. */
	for (size_t i = table_tag == DT_RELA ? dynamic_value(exe, DT_RELACOUNT) : 0;
		 i < count && found < MAX_SLOTS; i++)
	{
		uint64 type = ELF64_R_TYPE(table[i].r_info);

		if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
			strcmp(strings + symbols[ELF64_R_SYM(table[i].r_info)].st_name, name) == 0)
			slots[found++] = (BdFunction *) (exe->base + table[i].r_offset);
	}
	return found;
}

/* The start of the loaded object that holds an address, or NULL. */
static const void *
object_of(const void *address)
{
	Dl_info info;

	return address != NULL && dladdr(address, &info) != 0 ? info.dli_fbase : NULL;
}

/* What a wrapper in this slot must call, or NULL if another tool has put its own there. */
static BdFunction
slot_target(const Executable *exe, const char *name, BdFunction current)
{
	void *genuine = dlsym(RTLD_DEFAULT, name);
	const void *owner;

	if ((void *) current == genuine)
		return current;
	owner = object_of((void *) current);
	if (owner == NULL)
		return NULL;

	/* Not bound yet.  The stub must not be called, since it would overwrite the slot. */
	if (owner == object_of(exe->dynamic))
		return object_of(genuine) != owner ? (BdFunction) genuine : NULL;

	/* An older version of the symbol, or a wrapper of ours. */
	if (owner == object_of(genuine) || owner == object_of((void *) bd_redirect))
		return current;
	return NULL;
}

static bool
write_slot(const Executable *exe, BdFunction *slot, BdFunction value)
{
	uintptr_t page = TYPEALIGN_DOWN(exe->page_size, slot);
	bool read_only = page >= exe->relro_start && page < exe->relro_end;

	if (read_only && mprotect((void *) page, exe->page_size, PROT_READ | PROT_WRITE) != 0)
		return false;
	*(volatile BdFunction *) slot = value;
	if (read_only)
		(void) mprotect((void *) page, exe->page_size, PROT_READ);
	return true;
}

BdRedirectResult
bd_redirect(const char *name, BdFunction wrapper, BdFunction *next)
{
	Executable exe = {0};
	BdFunction *slots[MAX_SLOTS];
	BdFunction target = NULL;
	BdFunction before;
	int count;

	dl_iterate_phdr(describe_executable, &exe);
	count = find_slots(&exe, DT_JMPREL, DT_PLTRELSZ, name, slots, 0);
	count = find_slots(&exe, DT_RELA, DT_RELASZ, name, slots, count);
	if (count == 0)
		return BD_REDIRECT_NOT_IMPORTED;

	for (int i = 0; i < count; i++)
	{
		target = slot_target(&exe, name, *slots[i]);
		if (target == NULL)
			return BD_REDIRECT_TAKEN;
	}

	/* A signal handler may call the wrapper as soon as a slot is written. */
	*(volatile BdFunction *) next = target;
	before = *slots[0];
	for (int i = 0; i < count; i++)
	{
		if (!write_slot(&exe, slots[i], wrapper))
		{
			if (i > 0)
				(void) write_slot(&exe, slots[0], before);
			return BD_REDIRECT_UNWRITABLE;
		}
	}
	return BD_REDIRECTED;
}

#else

BdRedirectResult
bd_redirect(const char *name, BdFunction wrapper, BdFunction *next)
{
#ifdef BD_NO_REDIRECT
	return BD_REDIRECT_COMPILED_OUT;
#else
	return BD_REDIRECT_UNTESTED_PLATFORM;
#endif
}

#endif

const char *
bd_redirect_failure(BdRedirectResult result)
{
	switch (result)
	{
		case BD_REDIRECTED:
			break;
		case BD_REDIRECT_COMPILED_OUT:
			return "the library was built with NO_REDIRECT";
		case BD_REDIRECT_UNTESTED_PLATFORM:
			return "redirection is tested only on Linux with glibc on x86-64";
		case BD_REDIRECT_NOT_IMPORTED:
			return "the server's executable does not import the function to redirect";
		case BD_REDIRECT_TAKEN:
			return "another library has already redirected the function";
		case BD_REDIRECT_UNWRITABLE:
			return "the system does not allow the server's import table to be changed";
	}
	return NULL;
}
