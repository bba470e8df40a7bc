# make [PG_CONFIG=...] [NO_REDIRECT=1] && make install && make installcheck

PG_CONFIG ?= pg_config

here := $(dir $(firstword $(MAKEFILE_LIST)))
in_tree = $(sort $(patsubst $(here)%,%,$(wildcard $(addprefix $(here),$(1)))))

SOURCES := buffer_diag.c $(call in_tree,src/*/*.c)
OWN_HEADERS := $(call in_tree,src/*/*.h)

# The install script is these parts, joined in this order.
SQL_PARTS := src/core/schema.sql src/core/control.sql \
	$(foreach feature,waits sweep drops lab answers,$(call in_tree,src/$(feature)/*.sql)) \
	src/core/finish.sql

MODULE_big = buffer_diag
OBJS = $(SOURCES:.c=.o)
EXTENSION = buffer_diag
PGFILEDESC = "buffer_diag - buffer manager diagnostics"
DATA = buffer_diag--1.0.sql
SCRIPTS_built = buffer_diag_bench
REGRESS = $(basename $(notdir $(call in_tree,sql/*.sql)))
REGRESS_OPTS = --load-extension=buffer_diag
EXTRA_CLEAN = $(OBJS:.o=.d)

PG_CPPFLAGS = -I$(here)src -MMD -MP
ifdef NO_REDIRECT
PG_CPPFLAGS += -DBD_NO_REDIRECT
endif

# Nothing here gains from being inlined by the JIT, so do not ask for clang.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# Shared memory is laid out by the sources, so a checksum of them tells one build from another.
BUILD_ID ?= $(firstword $(shell cat $(addprefix $(here),$(SOURCES) $(OWN_HEADERS)) | cksum))
src/core/build_id.o: override CPPFLAGS += -DBD_BUILD_ID=$(BUILD_ID)U
src/core/build_id.o: $(SOURCES) $(OWN_HEADERS)

all: $(here)buffer_diag--1.0.sql
$(here)buffer_diag--1.0.sql: $(addprefix $(here),$(SQL_PARTS))
	{ echo '-- Joined by make from the .sql files under src/: edit those.'; \
	  for part in $^; do echo; cat $$part; done; } > $@

buffer_diag_bench: $(addprefix $(here),bin/join.pl bin/buffer_diag_bench $(call in_tree,bin/lib/*/*/*.pm))
	perl $^ > $@
	chmod +x $@

# The committed tree, for PGXN or for a release.
DIST = buffer_diag-$(shell sed -n 's/^\t"version": "\(.*\)",$$/\1/p' $(here)META.json)
.PHONY: dist
dist:
	git -C $(here) archive --prefix=$(DIST)/ -o $(CURDIR)/$(DIST).tar.gz HEAD

# An out-of-tree build starts without the folders.
$(OBJS): | object-folders
.PHONY: object-folders
object-folders:
	@$(MKDIR_P) $(sort $(dir $(OBJS)))

-include $(OBJS:.o=.d)
