# SPDX-License-Identifier: MIT
SOAK := $(call test-program,selftests/soak/soak,selftests/soak/clients.c \
	selftests/soak/administrator.c selftests/faults/calls.c $(FAULT_HELPERS))
SELFTESTS += $(SOAK)

SLOW_CHECKS += programs
FIRST_CHECKS += soak
GUEST_CHECKS += soak
check-programs check-soak: check-%:
	@selftests/soak/check $*
