/* SPDX-License-Identifier: GPL-2.0-only */
/* What the scheduler knows about each task and each CPU. */
#ifndef DAE_BPF_STATE_H
#define DAE_BPF_STATE_H

#include "compat.h"
#include "shared.h"
#include "usage.h"

#define NO_CPU		(-1)
#define SLICE_NS	(3 * NSEC_PER_MSEC)

/* Written only while the task cannot run or be enqueued anywhere else. */
struct task_state {
	struct usage usage;
	u32 peak_util;			/* at the end of its recent bursts */
	u32 queued_weight;
	u64 charged_ns;			/* its sum_exec_runtime when last charged */
	u64 burst_ns;			/* run since it last woke */
	u64 last_burst_ns;
	u64 vtime;			/* on the virtual clock of vtime_cpu */
	u64 balanced_jiffies;
	u64 quota_charged_ns;
	u64 throttled_until_ns;		/* or zero */
	s32 vtime_cpu;
	s32 queued_cpu;			/* whose counters include it, or NO_CPU */
	s32 last_cpu[DAE_MAX_CLASSES];
	u32 class_id;			/* where it should run */
	bool tagged;			/* the module chose that class */
	bool strict;
	bool queued_movable;
	bool carries_usage;
	bool slept;
};

/* Written under the CPU's runqueue lock unless noted. Other CPUs read it as a hint. */
struct cpu_state {
	/* From topology.h. */
	s32 id;
	u32 class_id;
	u32 capacity;
	s32 domain;			/* negative unless it is a true part of its class */
	bool online;

	/* The running task. */
	bool busy;			/* there is one, and it is ours */
	bool tagged;
	bool misplaced;
	bool long_running;
	u32 wanted_class;
	u32 weight;
	u64 running_vtime;
	s32 destination;		/* claimed for it by ops.dispatch(), or NO_CPU */
	bool swapping;			/* the destination's task comes here in exchange */
	bool brief_guest;		/* what displaces it will soon be gone; set by wakers */
	bool next_chosen;		/* a task waits in the kernel's local queue */
	bool shared;			/* one light task waits here by choice; set by wakers */
	bool lock_dropped;		/* in this ops.dispatch(), to fetch a task */
	bool was_idle;

	/* The queue. Any CPU adds to the two counters, atomically. */
	u32 waiting_weight;
	u32 nr_movable;
	u64 vclock;
	u64 latest_vtime;
	u64 overdue_vtime;
	u64 aged_ns;
	u64 balanced_jiffies;		/* when a task was last sent from or to here */
	u64 release_ns;			/* of the first throttled task, or zero */
	bool just_released;		/* the last turn was such a task's */

	/* The clock. */
	struct usage usage;
	u32 perf;
	u32 idle_requests;		/* still to make, once it has gone quiet */

	/* Shared with the sweeper. */
	bool ran;			/* one of our tasks started since the last sweep */
	u32 starved_sweeps;		/* in a row, taken while tasks waited */
	bool quiet;			/* idle for a whole sweep */
	bool taken;			/* held by a real-time task for a whole sweep */
	bool queue_went_last;		/* at a rescue, its two queues take turns */
} __attribute__((aligned(64)));

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_state);
} tasks SEC(".maps");

static struct cpu_state cpus[SCHED_MAX_CPUS];

static __always_inline struct task_state *task_state(struct task_struct *p)
{
	return bpf_task_storage_get(&tasks, p, NULL, 0);
}

/* For the verifier's sake. The barrier keeps the compiler from dropping the mask. */
static __always_inline u64 bounded(u64 index, u64 power_of_two)
{
	barrier_var(index);
	return index & (power_of_two - 1);
}

static __always_inline struct cpu_state *cpu_state(s32 cpu)
{
	return &cpus[bounded(cpu, SCHED_MAX_CPUS)];
}

static __always_inline s32 *last_cpu(struct task_state *task, u32 class_id)
{
	return &task->last_cpu[bounded(class_id, DAE_MAX_CLASSES)];
}

/* The capacity that the task needs, out of 1024. */
static __always_inline u32 task_demand(const struct task_state *task)
{
	return max(usage_util(&task->usage), task->peak_util);
}

static __always_inline bool task_pinned(struct task_struct *p)
{
	return p->nr_cpus_allowed == 1 || migration_disabled(p);
}

#endif /* DAE_BPF_STATE_H */
