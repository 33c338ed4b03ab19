/* SPDX-License-Identifier: GPL-2.0-only */
/* A thread's running time, by region and step. Energy follows when it is read. */
#ifndef DAE_ACCOUNT_H
#define DAE_ACCOUNT_H

#include "platform.h"

#define DAE_NO_REGION	U32_MAX

struct dae_task;

/* Time that the policy has not been told about. */
struct dae_fresh {
	u64 levels;
	u64 ns[DAE_MAX_LEVELS];
};

/* What is known about a region besides its time. Sums of these are signed. */
struct dae_region_facts {
	char name[DAE_NAME_SIZE];
	enum dae_phase phase;
	enum dae_reason reason;
	s32 class_id;
	u32 khz;
	s64 instances;
	s64 work;
};

/**
 * struct dae_tally - one thread in one region
 * @next: in the thread's list, which only grows. The live ones come first.
 * @live: its slot may be quiet, so every charge has to look at it.
 * @region: its slot in the record, or DAE_NO_REGION since the thread detached.
 * @ticks_seen: the slot, as last read,
 * @work_seen: likewise,
 * @count_seen: likewise.
 * @fresh: NULL unless the policy follows the region.
 * @facts: under the task's mutex.
 * @ns: by step.
 */
struct dae_tally {
	struct dae_tally *next;
	bool live;
	u32 region;
	u32 count_seen;
	u64 ticks_seen;
	u64 work_seen;
	struct dae_fresh *fresh;
	struct dae_region_facts facts;
	s64 ns[];
};

/**
 * struct dae_account - guarded by the task's lock
 * @tally: where its time goes now.
 * @since_ns: the clock up to which it is charged.
 * @cpu: where it is running, or -1.
 * @tag: the record's, as last read,
 * @stamp: likewise.
 * @running_ns: all its running time.
 * @instance_at_ns: @running_ns when the current instance began.
 * @tallies: its regions. Changing the list needs the task's mutex too.
 * @nr_tallies: how many.
 * @untagged: where its time goes while it is untagged: a scope may give it a phase.
 * @created_ns: the clock when accounting began.
 */
struct dae_account {
	struct dae_tally *tally;
	u64 since_ns;
	int cpu;
	u32 tag;
	u64 stamp;
	u64 running_ns;
	u64 instance_at_ns;

	struct dae_tally *tallies;
	unsigned int nr_tallies;
	struct dae_tally *untagged;
	u64 created_ns;
};

#define dae_for_each_tally(tally, task) \
	for (tally = (task)->account.tallies; tally; tally = tally->next)

#define dae_for_each_live_tally(tally, task) \
	for (tally = (task)->account.tallies; tally && tally->live; tally = tally->next)

DECLARE_PER_CPU(u16, dae_cpu_step);

/* @facts must be zeroed. */
void dae_region_facts_init(struct dae_region_facts *facts, const char *name, enum dae_phase phase);

size_t dae_tally_size(void);
int dae_account_init(struct dae_account *account, gfp_t gfp);
void dae_account_destroy(struct dae_account *account);

/* With the task's mutex. Finds or adds the tally of a region. Returns an ERR_PTR. */
struct dae_tally *dae_account_tally(struct dae_task *task, u32 region, const char *name,
				    enum dae_phase phase);

/* On the thread itself, with its mutex: it enters a region that is not live. */
void dae_account_revive(struct dae_task *task, struct dae_tally *tally);

/* With the task's lock: charges its running time up to @now, and follows its tag. */
void dae_account_settle(struct dae_task *task, u64 now);
/* The same, taking the lock. */
void dae_account_catch_up(struct dae_task *task);

/* With the task's mutex: adds its time and energy so far, by phase. */
void dae_account_sum(struct dae_task *task, u64 *time_ns, u64 *energy_nj);

/* With the task's mutex: what the record says has finished in @tally since the last call. */
u32 dae_account_take_instances(struct dae_task *task, struct dae_tally *tally, u64 *work);

#endif /* DAE_ACCOUNT_H */
