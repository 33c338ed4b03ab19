# SPDX-License-Identifier: MIT
SOAK := $(call test-program,selftests/soak/soak,selftests/soak/clients.c \
	selftests/soak/administrator.c selftests/faults/calls.c $(FAULT_HELPERS))
SELFTESTS += $(SOAK)

SLOW_CHECKS += programs soak
# Its CPUs spin while they wait for each other, which makes it crawl on a busy host.
SOLO_CHECKS += soak
check-programs check-soak: check-%:
	@selftests/soak/check $*
