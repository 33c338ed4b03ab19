/* SPDX-License-Identifier: GPL-2.0-only */
/* No core idles while work waits: a CPU with nothing to do takes from the others. */
#ifndef DAE_BPF_BALANCE_H
#define DAE_BPF_BALANCE_H

#include "place.h"

#define MAX_TASKS_SCANNED	16
#define BALANCE_JIFFIES		4
#define SPREAD_JIFFIES		16

/* A CPU that cannot serve its queues, being offline or taken, and which one. Set by the sweeper. */
static s32 stranded_cpu = NO_CPU;
static u64 stranded_dsq;

/* From ops.dispatch() on @thief. */
__noinline bool steal_from(u64 dsq, s32 thief)
{
	bool any_class = stranded_cpu != NO_CPU && dsq == stranded_dsq, stolen = false;
	u32 class_id = cpu_state(thief)->class_id;
	struct bpf_iter_scx_dsq it;

	bpf_iter_scx_dsq_new(&it, dsq, 0);
	for (u32 i = 0; i < MAX_TASKS_SCANNED && !stolen; i++) {
		struct task_struct *p = bpf_iter_scx_dsq_next(&it);
		struct task_state *task;

		if (!p || (is_throttled_dsq(dsq) && p->scx.dsq_vtime > bpf_ktime_get_ns()))
			break;
		/* If either changes from here on, the task is queued anew and the move fails. */
		if (p->migration_disabled || !bpf_cpumask_test_cpu(thief, &p->cpus_mask))
			continue;
		task = task_state(p);
		if (!task || (task->strict && task->class_id != class_id && !any_class))
			continue;
		cpu_state(thief)->lock_dropped = true;
		stolen = dsq_run(&it, p);
	}
	bpf_iter_scx_dsq_destroy(&it);
	return stolen;
}

__noinline bool steal_in_mask(u32 mask_id, s32 thief)
{
	s32 first = NO_CPU;

	for (u32 i = 0; i < MAX_PROBES; i++) {
		s32 victim = mask_next(MASK_CROWDED, mask_id);

		if (victim < 0 || victim == first)
			break;
		if (victim != thief && steal_from(queue_dsq(cpu_state(victim)), thief))
			return true;
		if (!i)
			first = victim;
	}
	return false;
}

/* Tasks wait in the class that they want, so a CPU looks in its own class first. */
static __always_inline bool steal(const struct cpu_state *cpu, bool own_class_only)
{
	if (mask_empty(MASK_CROWDED))
		return false;
	if (steal_in_mask(MASK_CLASS + cpu->class_id, cpu->id))
		return true;
	return !own_class_only && nr_classes > 1 && steal_in_mask(MASK_ONLINE, cpu->id);
}

static __always_inline bool tasks_stranded(void)
{
	s32 cpu = stranded_cpu;

	return cpu != NO_CPU && (cpu_state(cpu)->nr_movable || is_throttled_dsq(stranded_dsq));
}

/* From a CPU that is going idle. The task finds it when its slice is cut short. */
static __always_inline void invite_misplaced(const struct cpu_state *cpu)
{
	s32 from = mask_empty(MASK_MISPLACED) ? NO_CPU :
						claim_misplaced(MASK_ONLINE, cpu->class_id);

	if (from >= 0)
		scx_bpf_kick_cpu(from, KICK_PREEMPT);
}

/*
 * Evens out the queues, as a task that never sleeps is switched out. Moves cost
 * cache, so they are spaced out, and the task that came last is not the next to go.
 */
static __always_inline s32 rebalance(struct cpu_state *cpu, struct task_struct *p,
				     struct task_state *task)
{
	u64 now = bpf_jiffies64();
	s32 to;

	if (now - cpu->balanced_jiffies < BALANCE_JIFFIES ||
	    now - task->balanced_jiffies < 2 * BALANCE_JIFFIES)
		return cpu->id;
	to = choose_queue(p, task, cpu->id, true);
	if (to != cpu->id) {
		task->balanced_jiffies = now;
		cpu->balanced_jiffies = now;
		cpu_state(to)->balanced_jiffies = now;
	}
	return to;
}

static bool shares_clock(const struct cpu_state *cpu)
{
	for (u32 i = 0; i < MAX_PROBES; i++) {
		s32 id = mask_next(MASK_DOMAIN + cpu->domain, MASK_ONLINE);

		if (id >= 0 && id != cpu->id && cpu_state(id)->busy && cpu_state(id)->long_running)
			return true;
	}
	return false;
}

/* A CPU of @class_id whose whole domain is idle, or NO_CPU. */
__noinline s32 find_free_clock(u32 class_id)
{
	const struct cpumask *idle = scx_bpf_get_idle_cpumask();
	s32 found = NO_CPU;

	for (u32 i = 0; i < MAX_PROBES && found < 0; i++) {
		s32 id = mask_next(MASK_CLASS + class_id, MASK_ONLINE),
		    domain = cpu_state(id)->domain;
		struct bpf_cpumask *mask = id < 0 || domain < 0 ? NULL :
								  mask_of(MASK_DOMAIN + domain);

		if (mask && bpf_cpumask_subset(readable(mask), idle))
			found = id;
	}
	scx_bpf_put_idle_cpumask(idle);
	return found;
}

/* A shared clock runs at the highest need, so a tagged task does better with one of its own. */
static __always_inline bool wants_own_clock(const struct cpu_state *cpu,
					    const struct task_state *task)
{
	return task->tagged && cpu->domain >= 0 &&
	       bpf_jiffies64() - task->balanced_jiffies >= SPREAD_JIFFIES && shares_clock(cpu);
}

static __always_inline bool claim_own_clock(struct cpu_state *cpu, struct task_struct *p,
					    struct task_state *task)
{
	s32 to = task_pinned(p) ? NO_CPU : find_free_clock(cpu->class_id);

	task->balanced_jiffies = bpf_jiffies64();
	if (to < 0 || !allowed(p, to) || !scx_bpf_test_and_clear_cpu_idle(to))
		return false;
	cpu->destination = to;
	cpu->swapping = false;
	return true;
}

/* Wakes an idle CPU, in @class_id if there is one, to look for work. */
__noinline int wake_thief(u32 class_id)
{
	struct bpf_cpumask *near = mask_of(MASK_CLASS + class_id), *all = mask_of(MASK_ONLINE);
	s32 cpu;

	if (!near || !all)
		return 0;
	cpu = scx_bpf_pick_idle_cpu(readable(near), 0);
	if (cpu < 0)
		cpu = scx_bpf_pick_idle_cpu(readable(all), 0);
	if (cpu >= 0)
		scx_bpf_kick_cpu(cpu, 0);
	return 0;
}

/* Wakes an idle CPU for a task in @dsq that the one from wake_thief() might not suit. */
__noinline int wake_allowed_thief(u64 dsq)
{
	struct bpf_iter_scx_dsq it;
	s32 cpu = NO_CPU;

	bpf_iter_scx_dsq_new(&it, dsq, 0);
	for (u32 i = 0; i < MAX_TASKS_SCANNED && cpu < 0; i++) {
		struct task_struct *p = bpf_iter_scx_dsq_next(&it);

		if (!p)
			break;
		if (restricted(p))
			cpu = scx_bpf_pick_idle_cpu(&p->cpus_mask, 0);
	}
	bpf_iter_scx_dsq_destroy(&it);
	if (cpu >= 0)
		scx_bpf_kick_cpu(cpu, 0);
	return 0;
}

/* Tells CPUs that go idle whether the task running here would like their place. */
static __always_inline void advertise(struct cpu_state *cpu, bool wants_to_move)
{
	if (wants_to_move || cpu->misplaced)
		mask_assign(MASK_MISPLACED, cpu->id, wants_to_move);
	cpu->misplaced = wants_to_move;
}

#endif /* DAE_BPF_BALANCE_H */
