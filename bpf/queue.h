/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Fairness. Each CPU has a queue sorted by virtual time, which is running time
 * divided by weight, and a virtual clock that follows the lowest of them. A
 * task that changes CPU keeps its distance from the clock.
 */
#ifndef DAE_BPF_QUEUE_H
#define DAE_BPF_QUEUE_H

#include "topology.h"

#define DEFAULT_WEIGHT		100
/* How far behind the clock a sleeper may fall, and must be to preempt. */
#define SLEEP_CREDIT_NS		SLICE_NS
#define PREEMPT_LEAD_NS		(SLICE_NS / 4)
/* Whatever its weight, a task's turn comes within two of these. */
#define AGEING_NS		(400 * NSEC_PER_MSEC)
#define BRIEF_BURST_NS		(100 * NSEC_PER_USEC)
#define LONG_BURST_NS		NSEC_PER_MSEC

static __always_inline u64 queue_dsq(const struct cpu_state *cpu)
{
	return cpu->id;
}

/* See quota.h. Its keys are the times at which the tasks may run again. */
static __always_inline u64 throttled_dsq(const struct cpu_state *cpu)
{
	return SCHED_MAX_CPUS + cpu->id;
}

static __always_inline bool is_throttled_dsq(u64 dsq)
{
	return dsq >= SCHED_MAX_CPUS;
}

static __always_inline bool vtime_before(u64 a, u64 b)
{
	return (s64)(a - b) < 0;
}

static __always_inline u64 vtime_later(u64 a, u64 b)
{
	return vtime_before(a, b) ? b : a;
}

static __always_inline void vtime_join(struct task_state *task, const struct cpu_state *cpu)
{
	u64 vclock = cpu->vclock;

	if (task->vtime_cpu != cpu->id) {
		task->vtime += vclock - cpu_state(task->vtime_cpu)->vclock;
		task->vtime_cpu = cpu->id;
	}
	task->vtime = vtime_later(task->vtime, vclock - SLEEP_CREDIT_NS);
}

/*
 * Weights differ by up to 10,000 times, which could mean a wait of a minute.
 * So the clock is pushed past whatever was queued one period ago.
 */
static void queue_age(struct cpu_state *cpu)
{
	u64 now_ns = bpf_ktime_get_ns();

	if (now_ns - cpu->aged_ns < AGEING_NS)
		return;
	cpu->aged_ns = now_ns;
	if (vtime_before(cpu->vclock, cpu->overdue_vtime))
		cpu->vclock = cpu->overdue_vtime + SLEEP_CREDIT_NS + 1;
	cpu->overdue_vtime = cpu->latest_vtime;
}

/* The task is on the CPU, as the one with the lowest virtual time. */
static __always_inline void queue_serve(struct cpu_state *cpu, struct task_state *task)
{
	if (cpu->was_idle) {
		/* Those who slept through the idle time have earned their credit. */
		cpu->vclock += SLEEP_CREDIT_NS;
		task->vtime = cpu->vclock;
		task->vtime_cpu = cpu->id;
	} else {
		vtime_join(task, cpu);
		cpu->vclock = vtime_later(cpu->vclock, task->vtime);
	}
	cpu->running_vtime = task->vtime;
	/* Tasks that block early never reach the end of a slice. */
	if (cpu->waiting_weight)
		queue_age(cpu);
}

/*
 * The kernel does not say when a task leaves a queue. So the counters include
 * it until it is next seen, and are never too low.
 */
static __always_inline void queue_forget(struct task_state *task)
{
	struct cpu_state *cpu;

	if (task->queued_cpu == NO_CPU)
		return;
	cpu = cpu_state(task->queued_cpu);
	task->queued_cpu = NO_CPU;
	__sync_fetch_and_add(&cpu->waiting_weight, -task->queued_weight);
	if (task->queued_movable && __sync_fetch_and_add(&cpu->nr_movable, -1) == 1) {
		mask_assign(MASK_CROWDED, cpu->id, false);
		if (__sync_fetch_and_add(&cpu->nr_movable, 0))
			mask_assign(MASK_CROWDED, cpu->id, true);
	}
}

static void queue_add(struct cpu_state *cpu, struct task_struct *p, struct task_state *task)
{
	vtime_join(task, cpu);
	task->queued_cpu = cpu->id;
	task->queued_weight = p->scx.weight;
	task->queued_movable = !task_pinned(p);
	__sync_fetch_and_add(&cpu->waiting_weight, task->queued_weight);
	if (task->queued_movable && !__sync_fetch_and_add(&cpu->nr_movable, 1))
		mask_assign(MASK_CROWDED, cpu->id, true);
	cpu->latest_vtime = vtime_later(cpu->latest_vtime, task->vtime);
	dsq_insert_sorted(p, queue_dsq(cpu), SLICE_NS, task->vtime);
}

static bool may_preempt(const struct cpu_state *cpu, struct task_struct *p,
			const struct task_state *task, bool waker_sleeps)
{
	/* Others wait for per-CPU kernel threads, which have nowhere else to go. */
	if (p->flags & PF_KTHREAD && p->nr_cpus_allowed == 1)
		return vtime_before(task->vtime, cpu->vclock + SLEEP_CREDIT_NS);
	if (!cpu->busy || p->policy == SCHED_BATCH || p->policy == SCHED_IDLE)
		return false;
	/* Among tasks that all block soon, preemption only adds switches. */
	if (!cpu->long_running && (waker_sleeps || cpu->waiting_weight))
		return false;
	return vtime_before(task->vtime + PREEMPT_LEAD_NS, cpu->running_vtime);
}

/* For a task that wakes on @cpu, which is not idle. */
static void queue_wake(struct cpu_state *cpu, struct task_struct *p, struct task_state *task,
		       bool waker_sleeps)
{
	vtime_join(task, cpu);
	if (may_preempt(cpu, p, task, waker_sleeps)) {
		cpu->running_vtime = task->vtime;
		cpu->brief_guest = task->last_burst_ns < BRIEF_BURST_NS;
		dsq_insert(p, DSQ_LOCAL, SLICE_NS, ENQ_PREEMPT);
	} else if (p->nr_cpus_allowed == 1 && !cpu->waiting_weight && !cpu->next_chosen &&
		   vtime_before(task->vtime, cpu->running_vtime + SLICE_NS)) {
		/* It is next in any case, and no other CPU could take it. */
		cpu->next_chosen = true;
		dsq_insert(p, DSQ_LOCAL, SLICE_NS, 0);
	} else {
		queue_add(cpu, p, task);
	}
}

/* At the end of a slice: is it another task's turn? */
static bool queue_has_earlier(struct cpu_state *cpu, struct task_state *task)
{
	u64 first;

	/* The slice may be over because a task preempts it, just as the tick comes. */
	if (scx_bpf_dsq_nr_queued(DSQ_LOCAL_ON | cpu->id))
		return true;
	if (!cpu->waiting_weight)
		return false;
	queue_age(cpu);
	vtime_join(task, cpu);
	first = dsq_first_key(queue_dsq(cpu));
	return first && !vtime_before(task->vtime, first);
}

#endif /* DAE_BPF_QUEUE_H */
