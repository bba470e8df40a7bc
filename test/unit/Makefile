# Plain test programs for the algorithms that need no backend.
#
#     make -C test/unit check [SANITIZE=1] [BUILD=dir] [PG_CONFIG=...] [TESTS=map]
#
# Each NAME_test.c is one program.  It #includes the .c files that it tests,
# as "lab/map.c", reports through tap.h and exits non-zero on failure.

PG_CONFIG ?= pg_config
BUILD ?= build
TESTS ?= $(patsubst %_test.c,%,$(wildcard *_test.c))
CFLAGS ?= -O2 -g

# Sanitized programs are kept apart, so that switching needs no "make clean".
out := $(BUILD)$(if $(SANITIZE),/sanitized)

flags := -D_GNU_SOURCE -I../../src -isystem ../include \
	-isystem $(shell $(PG_CONFIG) --includedir-server) \
	-Wall -Wmissing-prototypes -fno-strict-aliasing -fwrapv -pthread
libs := -L$(shell $(PG_CONFIG) --pkglibdir) -L$(shell $(PG_CONFIG) --libdir) \
	-lpgcommon -lpgport -lm

ifneq ($(SANITIZE),)
flags += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

runs := $(TESTS:%=run-%)

.PHONY: all check clean $(runs)

all: $(TESTS:%=$(out)/%_test)

check: $(runs)

$(runs): run-%: $(out)/%_test
	@echo "# $*_test"
	@$(abspath $<)

$(out)/%_test: %_test.c Makefile
	@mkdir -p $(out)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) $(COPT) -MMD -MP -o $@ $< $(LDFLAGS) $(libs)

clean:
	rm -rf $(BUILD)

-include $(wildcard $(out)/*.d)
