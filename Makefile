# SPDX-License-Identifier: GPL-2.0-only
#
# make [O=DIR] [V=1] [KERNEL_SRC=DIR] [EXTRA_CFLAGS=...] [TARGET]

O ?= build
OUT := $(abspath $(O))
export PERF_FDO_BUILD := $(OUT)

PKG_CONFIG ?= pkg-config
PYTHON ?= python3

ifeq ($(V),1)
  Q :=
  say := @:
else
  Q := @
  say := @printf '  %-7s %s\n'
endif
MAKEFLAGS += --no-print-directory

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wshadow \
	    -Wmissing-prototypes -Wstrict-prototypes -Wformat=2 -Wundef -Wvla
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden $(CFLAGS) $(EXTRA_CFLAGS)
ALL_LDFLAGS = $(CFLAGS) $(EXTRA_CFLAGS) $(LDFLAGS)
INCLUDES = -I. -Iplugin -Iplugin/include $(LIBPERF_CFLAGS)
HARNESS_CFLAGS = -isystem $(KERNEL_TREE)/tools/testing/selftests -Wno-missing-prototypes
LIBS = $(LIBPERF_LIBS) -ldw -lelf -lZydis -lzstd -lz -llzma -ltraceevent -ljson-c -lmd -liberty -pthread

CLI_SRCS := $(wildcard plugin/cli/*.c)
LIB_SRCS := $(filter-out $(CLI_SRCS),$(wildcard libperf-glue/*.c plugin/*/*.c plugin/*/*/*.c))
EMULATOR_SRCS := $(wildcard scripts/emulator/*.c)
UNIT_SRCS := $(wildcard tests/unit/*.c)

objects = $(patsubst %.c,$(OUT)/%.o,$(1))
OBJS := $(call objects,$(CLI_SRCS) $(LIB_SRCS) $(EMULATOR_SRCS) $(UNIT_SRCS))
UNIT_TESTS := $(patsubst %.c,$(OUT)/%,$(UNIT_SRCS))
PRODUCTS := $(addprefix $(OUT)/,perf-fdo libperf-fdo.a libperf-fdo.so perf-fdo-emulator.so)

# "make deps test" can only look for the kernel source once it is installed.
ifneq ($(and $(filter deps clean,$(MAKECMDGOALS)),$(word 2,$(MAKECMDGOALS))),)

$(MAKECMDGOALS): one-by-one ; @:
one-by-one:
	$(Q)set -e; for goal in $(MAKECMDGOALS); do $(MAKE) $$goal; done
.PHONY: one-by-one $(MAKECMDGOALS)

else ifneq ($(filter deps clean help,$(MAKECMDGOALS)),)

deps:
	$(Q)scripts/install-deps

clean:
	$(Q)rm -f $(OBJS) $(OBJS:.o=.d) $(UNIT_TESTS) $(PRODUCTS)
	$(Q)rm -rf $(addprefix $(OUT)/,linux libperf demo bench)

help:
	@echo 'all    the command, the library and the emulator, in $(O)/'
	@echo 'deps   install the Debian packages that all other targets need'
	@echo 'demo   record, optimise and compare a sample program'
	@echo 'test   run the linters and all tests'
	@echo 'check  run only the tests; T=WORD picks some by name'
	@echo 'lint   run only the linters'
	@echo 'bench  measure time and memory beside llvm-profgen and perf2bolt'
	@echo 'clean  remove what was built'

else

all: $(PRODUCTS)

include scripts/Makefile.libperf

$(OUT)/tests/%.o: ALL_CFLAGS += $(HARNESS_CFLAGS)

# The emulator shares no code with the rest, and QEMU cannot load a sanitized plugin.
$(OUT)/scripts/%.o: INCLUDES :=
$(OUT)/perf-fdo-emulator.so: override EXTRA_CFLAGS := $(filter-out -fsanitize%,$(EXTRA_CFLAGS))

$(OUT)/%.o: %.c Makefile
	$(say) CC $<
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CPPFLAGS) $(INCLUDES) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(OUT)/libperf-fdo.a: $(call objects,$(LIB_SRCS))
	$(say) AR $(@F)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(OUT)/libperf-fdo.so: $(call objects,$(LIB_SRCS)) $(LIBPERF)
	$(say) LINK $(@F)
	$(Q)$(CC) $(ALL_LDFLAGS) -shared -Wl,--exclude-libs,libiberty.a -o $@ $(filter %.o,$^) $(LIBS)

$(OUT)/perf-fdo: $(call objects,$(CLI_SRCS)) $(OUT)/libperf-fdo.a $(LIBPERF)
	$(say) LINK $(@F)
	$(Q)$(CC) $(ALL_LDFLAGS) -o $@ $(filter-out $(LIBPERF),$^) $(LIBS)

$(OUT)/perf-fdo-emulator.so: $(call objects,$(EMULATOR_SRCS))
	$(say) LINK $(@F)
	$(Q)$(CC) $(ALL_LDFLAGS) -shared -o $@ $^ -pthread -lelf

$(UNIT_TESTS): %: %.o $(OUT)/libperf-fdo.a $(LIBPERF)
	$(say) LINK $(@F)
	$(Q)$(CC) $(ALL_LDFLAGS) -o $@ $(filter-out $(LIBPERF),$^) $(LIBS)

demo: all
	$(Q)scripts/demo/run

bench: all
	$(Q)$(PYTHON) tests/bench/run.py

check: all $(UNIT_TESTS)
	$(Q)$(PYTHON) tests/run.py $(if $(T),--only '$(T)') $(UNIT_TESTS)

# The tests come last, so that their total is the last line.
test: lint all $(UNIT_TESTS)
	$(Q)$(MAKE) check

include scripts/Makefile.lint
-include $(OBJS:.o=.d)

endif

.PHONY: all deps clean help demo bench check lint test
.DELETE_ON_ERROR:
