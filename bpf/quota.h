/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A cgroup's cpu.max, which the kernel enforces only in the fair class.
 *
 * Running for t costs a group t * period / quota of wall time, and it may be one
 * period ahead. A task of a group that has spent more waits on its CPU, in a
 * second queue, until the wall clock has caught up.
 */
#ifndef DAE_BPF_QUOTA_H
#define DAE_BPF_QUOTA_H

#include "sweep.h"

#define MAX_GROUP_DEPTH		16
#define MAX_LIMITED_GROUPS	4096
/* The kernel's watchdog takes a long wait for a stall. */
#define MAX_THROTTLE_NS		(800 * NSEC_PER_MSEC)

/* By the group's serial number: the time up to which it has spent its quota. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, MAX_LIMITED_GROUPS);
	__type(key, u64);
	__type(value, u64);
} spent_until SEC(".maps");

/* Returns when the group may run again, or zero if it need not wait. */
__noinline u64 group_spend(u64 group, u64 ran_ns, u64 quota_ns, u64 period_ns)
{
	u64 now_ns = bpf_ktime_get_ns(), earliest_ns = now_ns - min(now_ns, period_ns);
	u64 cost_ns = ran_ns * (period_ns / NSEC_PER_USEC) / (quota_ns / NSEC_PER_USEC);
	u64 *spent = bpf_map_lookup_elem(&spent_until, &group), until_ns;

	if (!spent) {
		until_ns = earliest_ns + cost_ns;
		bpf_map_update_elem(&spent_until, &group, &until_ns, BPF_NOEXIST);
		return 0;
	}
	until_ns = *spent;
	if (until_ns < earliest_ns)
		__sync_val_compare_and_swap(spent, until_ns, earliest_ns);
	until_ns = __sync_fetch_and_add(spent, cost_ns) + cost_ns;
	return until_ns > now_ns ? min(until_ns, now_ns + MAX_THROTTLE_NS) : 0;
}

static void quota_charge(struct task_struct *p, struct task_state *task)
{
	u64 ran_ns = task->charged_ns - task->quota_charged_ns;
	struct task_group *group;

	if (!bpf_core_field_exists(struct task_group, cfs_bandwidth))
		return;
	task->quota_charged_ns = task->charged_ns;
	task->throttled_until_ns = 0;
	group = p->sched_task_group;
	for (u32 depth = 0; depth < MAX_GROUP_DEPTH && group->parent; depth++) {
		u64 quota_ns = group->cfs_bandwidth.quota;

		if (quota_ns != RUNTIME_INF)
			task->throttled_until_ns = max(task->throttled_until_ns,
						       group_spend(group->css.serial_nr, ran_ns,
								   quota_ns,
								   group->cfs_bandwidth.period));
		group = group->parent;
	}
}

static __always_inline bool throttled(struct task_state *task)
{
	if (task->throttled_until_ns && task->throttled_until_ns <= bpf_ktime_get_ns())
		task->throttled_until_ns = 0;
	return task->throttled_until_ns;
}

static void quota_hold(struct cpu_state *cpu, struct task_struct *p, struct task_state *task)
{
	if (!cpu->release_ns || task->throttled_until_ns < cpu->release_ns)
		cpu->release_ns = task->throttled_until_ns;
	dsq_insert_sorted(p, throttled_dsq(cpu), SLICE_NS, task->throttled_until_ns);
	sweep_soon();
}

/* From ops.dispatch(): runs a task whose wait is over. */
static __always_inline bool quota_release(struct cpu_state *cpu)
{
	if (!cpu->release_ns || cpu->release_ns > bpf_ktime_get_ns())
		return false;
	/* Among hundreds of throttled tasks one is always due, so they take turns with the rest. */
	if (cpu->just_released && cpu->waiting_weight) {
		cpu->just_released = false;
		return false;
	}
	cpu->just_released = dsq_run_first(throttled_dsq(cpu));
	cpu->release_ns = dsq_first_key(throttled_dsq(cpu));
	return cpu->just_released;
}

#endif /* DAE_BPF_QUOTA_H */
