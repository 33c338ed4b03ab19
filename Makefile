# SPDX-License-Identifier: MIT
#
# Each directory describes itself in a build.mk, with $(call program,...) and
# by adding to these lists:
#
#   LIB_SOURCES     libdae's sources
#   TOOLS           built by `make`
#   GUEST           also built for the virtual boards, by `make guest`
#   SELFTESTS       test programs that run on a device. Built with GUEST, and
#                   installed under their directory's name
#   SELFTEST_FILES  installed the same way, but not run
#   INSTALLS        targets that `make install` runs
#   CHECKS          a NAME for each target check-NAME that prints KTAP
#   SLOW_CHECKS     the same, for those that only `make check-all` runs
#   GUEST_CHECKS    those of either kind that write nothing in $(O), and can run beside others
#   SOLO_CHECKS     those that need the host to themselves
#   GENERATED       headers that the linters need
#   BUILD_PACKAGES  Debian packages that `make` needs for the tools and the scheduler
#   PACKAGES        those that `make check` needs besides
#   SLOW_PACKAGES   those that only `make check-all` needs
#   GUEST_PACKAGES  and those that the guests and their sysroot need

VERSION := 0.1.0

O ?= build
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
LIBEXECDIR ?= $(PREFIX)/libexec/dae
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
KDIR ?= /lib/modules/$(shell uname -r)/build

ifdef CROSS_COMPILE
CC := $(CROSS_COMPILE)gcc
CXX := $(CROSS_COMPILE)g++
AR := $(CROSS_COMPILE)ar
endif
ifdef SYSROOT
TARGET_FLAGS := --sysroot=$(SYSROOT)
endif

CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
WERROR ?= -Werror
WARNINGS := -Wall -Wextra $(WERROR)
DAE_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DDAE_VERSION='"$(VERSION)"' \
	-Iuapi -Iuserlib/include -I. -I$(O)
DAE_CFLAGS := -std=gnu11 -pthread $(WARNINGS) -Wshadow -Wmissing-prototypes

BUILD_PACKAGES := gcc make libc6-dev pkg-config
PACKAGES = $(BUILD_PACKAGES) g++ clang-tidy shellcheck sparse perl mypy
# For the guest's kernel. The checks cannot ask for them, with their output in a log.
PACKAGES += linux-source-6.12 xz-utils flex bison bc libelf-dev libssl-dev pahole

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

objects = $(addprefix $(O)/,$(addsuffix .o,$(basename $(1))))

# $(call program,PATH,SOURCES,LIBS) links $(O)/PATH against libdae, and is that path.
program = $(eval $(program-rule))$(O)/$(strip $(1))
define program-rule
$(O)/$(strip $(1)): $(call objects,$(2)) $(O)/libdae.a
	@mkdir -p $$(@D)
	$(if $(filter %.cc,$(2)),$$(CXX),$$(CC)) $$(TARGET_FLAGS) $$(CFLAGS) $$(LDFLAGS) -pthread \
		-o $$@ $$(filter %.o,$$^) $(O)/libdae.a $(3)
endef

# $(call install-template,FILE.in,PATH) fills in @VERSION@ and the installed directories.
install-template = install -d $(dir $(DESTDIR)$(2)) && \
	sed $(foreach name,VERSION BINDIR LIBDIR INCLUDEDIR,-e 's|@$(name)@|$($(name))|') \
	$(1) >$(DESTDIR)$(2) && chmod 644 $(DESTDIR)$(2)

$(O)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TARGET_FLAGS) $(DAE_CPPFLAGS) $(CPPFLAGS) $(DAE_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O)/%.o: %.cc
	@mkdir -p $(@D)
	$(CXX) $(TARGET_FLAGS) $(DAE_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CXXFLAGS) -MMD -MP -c -o $@ $<

# The library's rules need all of LIB_SOURCES, so they come last. A module's tree has links to
# its sources.
include $(wildcard selftests/lib/build.mk)
include $(filter-out selftests/lib/% userlib/build.mk %/module/kernel/build.mk, \
	$(sort $(wildcard */build.mk */*/build.mk */*/*/build.mk)))
include userlib/build.mk
-include $(shell find $(addprefix $(O)/,userlib tools samples selftests kernel bpf) \
	-name '*.d' ! -name '.*' 2>/dev/null)

.PHONY: all lib guest tool-packages install selftests install-selftests check check-all lint generated \
	clean print-packages print-guest-packages print-cppflags \
	$(addprefix check-,$(CHECKS) $(SLOW_CHECKS))

all: lib $(TOOLS)

guest: all $(GUEST) $(SELFTESTS) $(SELFTEST_FILES)

tool-packages:
	@scripts/need-packages $(BUILD_PACKAGES)

install: $(INSTALLS)

selftest-name = $(patsubst selftests/%,%,$(patsubst $(O)/%,%,$(1)))
# $(call install-selftests,DIRECTORY)
define install-selftests
install -D selftests/run $(1)/run
$(foreach file,$(SELFTESTS) $(SELFTEST_FILES),install -D $(file) $(1)/$(call selftest-name,$(file)) &&) true
printf '%s\n' $(call selftest-name,$(SELFTESTS)) >$(1)/list
endef

selftests: $(SELFTESTS) $(SELFTEST_FILES)

install-selftests: selftests
	$(call install-selftests,$(DESTDIR)$(LIBEXECDIR)/selftests)

check check-all:
	@scripts/need-packages $(PACKAGES) $(if $(filter check-all,$@),$(SLOW_PACKAGES))
	@O=$(O) GUEST_CHECKS='$(GUEST_CHECKS)' SOLO_CHECKS='$(SOLO_CHECKS)' scripts/check lint \
		$(CHECKS) $(if $(filter check-all,$@),$(SLOW_CHECKS))

lint check-lint: generated
	@O=$(O) scripts/lint

generated: $(GENERATED)

clean:
	rm -rf $(O)

print-packages:
	@echo $(sort $(PACKAGES))
print-guest-packages:
	@echo $(sort $(GUEST_PACKAGES))
print-cppflags:
	@echo $(DAE_CPPFLAGS) $(LINT_CPPFLAGS)
