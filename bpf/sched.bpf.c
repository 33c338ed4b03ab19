// SPDX-License-Identifier: GPL-2.0-only
/*
 * dae's sched_ext scheduler.
 *
 * Every task has a class of cores that it should run on: the one that dae.ko
 * names if it is tagged, or else the leanest for its utilisation. It gets
 * an idle CPU there, failing that an idle CPU elsewhere, and failing that a place
 * in a CPU's queue. A CPU with nothing to do takes a waiting task, or invites one
 * that runs in the wrong class. Only a strict task waits while other classes idle.
 *
 * Weak spots: tasks are weighed one by one, so a cgroup's cpu.weight has no
 * effect. Placement knows nothing of NUMA nodes or uclamp. A real-time task that
 * never sleeps starves whatever is bound to its CPU, until this scheduler gives up.
 */
#include "track.h"

#define NEW_TASK_UTIL		(FULL_CAPACITY / 2)

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);	/* a multiple of every page size */
} exits SEC(".maps");

static bool attached, any_task_enabled;

SEC("struct_ops/dae_select_cpu")
s32 BPF_PROG(dae_select_cpu, struct task_struct *p, s32 prev_cpu, u64 wake_flags)
{
	struct task_state *task = task_state(p);
	s32 cpu, shared = NO_CPU;

	if (!task || throttled(task))
		return prev_cpu;
	queue_forget(task);
	choose_class(p, task);
	if (any_cpu_idle()) {
		cpu = claim_in_class(p, task, task->class_id);
		shared = cpu < 0 ? share_small_core(p, task) : NO_CPU;
		if (cpu < 0 && shared < 0)
			cpu = claim_idle(p, task, 1, nr_classes);
		if (cpu >= 0) {
			dsq_insert(p, DSQ_LOCAL, SLICE_NS, 0);
			return cpu;
		}
	}
	cpu = shared >= 0 ? shared : choose_queue(p, task, prev_cpu, false);
	queue_wake(cpu_state(cpu), p, task, wake_flags & WAKE_SYNC);
	if (!cpu_state(cpu)->busy)
		sweep_soon();
	return cpu;
}

/* Returns the CPU whose queue the task should join, or NO_CPU if it has found an idle one. */
static __always_inline s32 place(struct cpu_state *cpu, struct task_struct *p,
				 struct task_state *task, bool switching, bool waking)
{
	bool wrong_class;
	s32 to;

	if (task_pinned(p)) {
		if (switching || !scx_bpf_test_and_clear_cpu_idle(cpu->id))
			return cpu->id;
		dsq_insert(p, DSQ_LOCAL, SLICE_NS, 0);
		return NO_CPU;
	}
	choose_class(p, task);
	wrong_class = task->tagged && task->class_id != cpu->class_id;
	/* A short wait is cheaper than a cold cache. With others in the queue, it is not short. */
	if (switching && cpu->brief_guest && !wrong_class)
		return cpu->waiting_weight ? rebalance(cpu, p, task) : cpu->id;
	to = any_cpu_idle() ? claim_idle(p, task, 0, nr_classes) : NO_CPU;
	if (to >= 0) {
		if (to != cpu->id)
			take_usage_along(cpu, task);
		else if (switching)
			scx_bpf_kick_cpu(to, 0);
		/* Its CPU may be in mid-dispatch, where Linux 6.12 warns of a move from outside. */
		if (to != cpu->id && !switching && !waking)
			return to;
		dsq_insert(p, DSQ_LOCAL_ON | to, SLICE_NS, 0);
		return NO_CPU;
	}
	return wrong_class || !switching ? choose_queue(p, task, cpu->id, switching) :
					   rebalance(cpu, p, task);
}

SEC("struct_ops/dae_enqueue")
void BPF_PROG(dae_enqueue, struct task_struct *p, u64 enq_flags)
{
	struct cpu_state *cpu = cpu_state(scx_bpf_task_cpu(p));
	bool switching = p == bpf_get_current_task_btf() && !(enq_flags & ENQ_WAKEUP);
	struct task_state *task;
	s32 to = cpu->destination;

	if (switching && to != NO_CPU) {
		cpu->destination = NO_CPU;
		dsq_insert(p, DSQ_LOCAL_ON | to, SLICE_NS, cpu->swapping ? ENQ_PREEMPT : 0);
		return;
	}
	task = task_state(p);
	if (task)
		queue_forget(task);
	/* After a change of affinity, the kernel is about to move the task itself. */
	if (!task || !allowed(p, cpu->id)) {
		dsq_insert(p, DSQ_LOCAL, SLICE_NS, 0);
		if (enq_flags & ENQ_LAST)
			scx_bpf_kick_cpu(cpu->id, 0);
		return;
	}
	if (throttled(task)) {
		quota_hold(cpu, p, task);
		return;
	}
	to = place(cpu, p, task, switching, enq_flags & ENQ_WAKEUP);
	if (to == NO_CPU)
		return;
	if (to == cpu->id && enq_flags & ENQ_WAKEUP)
		queue_wake(cpu, p, task, false);
	else
		queue_add(cpu_state(to), p, task);
	if (!cpu_state(to)->busy)
		sweep_soon();
	/* The kernel wakes the task's own CPU, unless that is just going idle. */
	if (to != cpu->id || enq_flags & ENQ_LAST)
		scx_bpf_kick_cpu(to, 0);
}

/*
 * The slice of @p is over and nothing waits on its CPU. Returns whether the CPU
 * has a task to run: @p, with a new slice, or one that belongs here more.
 */
static __always_inline bool keep_busy(struct cpu_state *cpu, struct task_struct *p)
{
	struct task_state *task = task_state(p);

	if (task && throttled(task))
		return false;
	if (task) {
		choose_class(p, task);
		cpu->tagged = task->tagged;
		if (misplaced(p, task, cpu)) {
			if (task->tagged && steal(cpu, true))
				return true;
			/* Stealing drops the lock, so the task may have been dequeued. */
			if (!(p->scx.flags & TASK_QUEUED))
				return false;
			if (claim_destination(cpu, p, task)) {
				/* This spares ops.stopping() the search for its state. */
				stop(cpu, p, task);
				take_usage_along(cpu, task);
				return false;
			}
			if (task->strict)
				return false;
		} else if (wants_own_clock(cpu, task) && p->scx.flags & TASK_QUEUED &&
			   claim_own_clock(cpu, p, task)) {
			stop(cpu, p, task);
			return false;
		}
		publish(cpu, p, task);
	}
	set_slice(p, SLICE_NS);
	return true;
}

static __always_inline bool run_own(struct cpu_state *cpu)
{
	if (!cpu->waiting_weight)
		return false;
	cpu->lock_dropped = true;
	return dsq_run_first(queue_dsq(cpu));
}

SEC("struct_ops/dae_dispatch")
void BPF_PROG(dae_dispatch, s32 id, struct task_struct *prev)
{
	struct cpu_state *cpu = cpu_state(id);
	bool runnable = prev && prev->scx.flags & TASK_QUEUED;

	cpu->taken = false;
	cpu->next_chosen = false;
	cpu->shared = false;
	cpu->lock_dropped = false;
	/* What this CPU fetched now would wait where no other can take it. */
	if ((cpu->waiting_weight || cpu->release_ns || tasks_stranded() ||
	     (!runnable && !mask_empty(MASK_CROWDED))) && real_time_task_is_next(id)) {
		sweep_soon();
		return;
	}
	if (quota_release(cpu) || (tasks_stranded() && steal_from(stranded_dsq, id)) ||
	    run_own(cpu) || (runnable && keep_busy(cpu, prev)))
		return;
	/* A failed theft drops the lock too, and a task may wake here meanwhile. */
	if ((cpu->destination == NO_CPU && steal(cpu, false)) || run_own(cpu))
		return;

	if (prev && !(runnable && cpu->swapping))
		invite_misplaced(cpu);
	if (!prev && bpf_get_current_task_btf()->pid)
		perf_withdraw_later(cpu);
	perf_cpu_idles(cpu, runnable || (prev && cpu->tagged));
	cpu->was_idle = true;
}

SEC("struct_ops/dae_running")
void BPF_PROG(dae_running, struct task_struct *p)
{
	struct cpu_state *cpu = cpu_state(scx_bpf_task_cpu(p));
	struct task_state *task = task_state(p);
	bool rested;

	if (!task)
		return;
	queue_forget(task);
	queue_serve(cpu, task);
	*last_cpu(task, cpu->class_id) = cpu->id;
	rested = task->slept && usage_rest_due(&task->usage);
	if (rested)
		rest(cpu, p, task);
	else if (cpu->was_idle && !task->tagged && usage_rest_due(&cpu->usage))
		usage_rest(&cpu->usage);
	if (task->carries_usage)
		cpu->usage.average = min(cpu->usage.average + task->usage.average, FULL_AVERAGE);
	task->carries_usage = false;
	task->slept = false;
	cpu->busy = true;
	cpu->ran = true;
	cpu->was_idle = false;
	cpu->quiet = false;
	cpu->brief_guest = false;
	cpu->next_chosen = false;
	cpu->destination = NO_CPU;
	publish(cpu, p, task);
	/* The module sets a tagged task's clock, so its own request can wait for the tick. */
	if (!task->tagged)
		perf_task_starts(cpu, task, rested);
}

SEC("struct_ops/dae_stopping")
void BPF_PROG(dae_stopping, struct task_struct *p, bool runnable)
{
	struct cpu_state *cpu = cpu_state(scx_bpf_task_cpu(p));
	struct task_state *task;

	cpu->busy = false;
	advertise(cpu, false);
	task = runnable && cpu->destination != NO_CPU ? NULL : task_state(p);
	if (!task)
		return;
	stop(cpu, p, task);
	if (!runnable) {
		task->last_burst_ns = task->burst_ns;
		task->burst_ns = 0;
		task->slept = true;
	} else if (p->scx.slice) {
		/*
		 * A real-time task preempts it. With a slice left it would be kept
		 * where no other CPU can take it, however long that task runs.
		 */
		if (p->nr_cpus_allowed > 1)
			set_slice(p, 0);
		cpu->brief_guest = true;
		sweep_soon();
	}
}

static __always_inline bool must_yield(struct cpu_state *cpu, struct task_struct *p,
				       struct task_state *task)
{
	if (throttled(task) || tasks_stranded())
		return true;
	if (cpu->misplaced && (task->strict || !cpu->waiting_weight))
		return true;
	if (!cpu->waiting_weight && wants_own_clock(cpu, task))
		return true;
	return !p->scx.slice && queue_has_earlier(cpu, task);
}

SEC("struct_ops/dae_tick")
void BPF_PROG(dae_tick, struct task_struct *p)
{
	struct cpu_state *cpu = cpu_state(scx_bpf_task_cpu(p));
	struct task_state *task = task_state(p);

	if (!task)
		return;
	topology_refresh();
	charge(cpu, p, task);
	average(cpu, p, task);
	choose_class(p, task);
	publish(cpu, p, task);
	perf_tick(cpu, task);
	cpu->running_vtime = task->vtime;
	if (must_yield(cpu, p, task)) {
		set_slice(p, 0);
	} else if (!p->scx.slice) {
		cpu->vclock = vtime_later(cpu->vclock, task->vtime);
		set_slice(p, SLICE_NS);
	}
	if (overloaded(cpu) && p->scx.slice)
		wake_thief(cpu->class_id);
}

SEC("struct_ops/dae_init_task")
s32 BPF_PROG(dae_init_task, struct task_struct *p, struct scx_init_task_args *args)
{
	struct task_state *task;
	u32 util = args->fork ? NEW_TASK_UTIL : p->se.avg.util_avg;

	task = bpf_task_storage_get(&tasks, p, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (!task)
		return -ENOMEM;
	task->queued_cpu = NO_CPU;
	for (u32 i = 0; i < DAE_MAX_CLASSES; i++)
		task->last_cpu[i] = NO_CPU;
	task->usage.reached_ns = bpf_ktime_get_ns();
	if (!(p->flags & PF_KTHREAD))
		task->usage.average = min(util, FULL_CAPACITY) << AVERAGE_SHIFT;
	return 0;
}

SEC("struct_ops/dae_enable")
void BPF_PROG(dae_enable, struct task_struct *p)
{
	struct task_state *task = task_state(p);

	/* The first call comes from the thread that loads us, before any task is placed. */
	if (!any_task_enabled) {
		any_task_enabled = true;
		measure_own_migration_depth();
		topology_read();
		sweep_enable();
	}
	if (!task)
		return;
	task->charged_ns = p->se.sum_exec_runtime;
	task->quota_charged_ns = task->charged_ns;
	task->vtime_cpu = scx_bpf_task_cpu(p);
	task->vtime = cpu_state(task->vtime_cpu)->vclock;
}

SEC("struct_ops/dae_disable")
void BPF_PROG(dae_disable, struct task_struct *p)
{
	struct task_state *task = task_state(p);

	if (task)
		queue_forget(task);
}

static __always_inline void set_online(s32 id, bool online)
{
	struct cpu_state *cpu = cpu_state(id);

	cpu->online = online;
	cpu->idle_requests = IDLE_REQUESTS;
	topology_stale = true;
	topology_read();
	sweep_soon();
}

SEC("struct_ops/dae_cpu_online")
void BPF_PROG(dae_cpu_online, s32 cpu)
{
	set_online(cpu, true);
}

SEC("struct_ops/dae_cpu_offline")
void BPF_PROG(dae_cpu_offline, s32 cpu)
{
	unplug_sweeps = UNPLUG_SWEEPS;
	set_online(cpu, false);
}

static long init_mask(u32 id, int *error)
{
	*error = mask_create(id);
	return *error != 0;
}

static long init_cpu(u32 id, int *error)
{
	const struct cpumask *online = scx_bpf_get_online_cpumask();
	struct cpu_state *cpu = cpu_state(id);

	cpu->online = bpf_cpumask_test_cpu(id, online);
	scx_bpf_put_cpumask(online);
	cpu->id = id;
	cpu->domain = -1;
	cpu->destination = NO_CPU;
	/* No virtual time is zero, which stands for an empty queue. */
	cpu->vclock = 2 * SLEEP_CREDIT_NS;
	/* sched_ext starts every CPU at the top. */
	cpu->perf = FULL_CAPACITY;
	cpu->idle_requests = IDLE_REQUESTS;
	*error = scx_bpf_create_dsq(queue_dsq(cpu), -1) ?:
		 scx_bpf_create_dsq(throttled_dsq(cpu), -1);
	return *error != 0;
}

SEC("struct_ops/dae_init")
s32 BPF_PROG(dae_init)
{
	const struct cpumask *possible = scx_bpf_get_possible_cpumask();
	int error = 0;

	nr_possible_cpus = bpf_cpumask_weight(possible);
	scx_bpf_put_cpumask(possible);
	nr_cpu_ids = scx_bpf_nr_cpu_ids();
	if (nr_cpu_ids > SCHED_MAX_CPUS)
		return -E2BIG;
	bpf_loop(MASK_SCRATCH + nr_cpu_ids, init_mask, &error, 0);
	if (!error)
		bpf_loop(nr_cpu_ids, init_cpu, &error, 0);
	error = error ?: sweep_init() ?: bpf_dae_attach();
	if (error)
		return error;
	attached = true;
	return 0;
}

SEC("struct_ops/dae_exit")
void BPF_PROG(dae_exit, struct scx_exit_info *info)
{
	struct sched_exit *report = bpf_ringbuf_reserve(&exits, sizeof(*report), 0);

	sweep_ended = true;
	if (attached)
		bpf_dae_detach();
	if (!report)
		return;
	report->requested = info->kind == EXIT_UNREG;
	report->may_retry = info->exit_code & EXIT_CODE_RESTART;
	bpf_probe_read_kernel_str(report->reason, sizeof(report->reason), info->reason);
	bpf_probe_read_kernel_str(report->message, sizeof(report->message), info->msg);
	bpf_ringbuf_submit(report, 0);
}

SEC(".struct_ops")
struct sched_ext_ops dae_ops = {
	.select_cpu	= (void *)dae_select_cpu,
	.enqueue	= (void *)dae_enqueue,
	.dispatch	= (void *)dae_dispatch,
	.tick		= (void *)dae_tick,
	.running	= (void *)dae_running,
	.stopping	= (void *)dae_stopping,
	.init_task	= (void *)dae_init_task,
	.enable		= (void *)dae_enable,
	.disable	= (void *)dae_disable,
	.cpu_online	= (void *)dae_cpu_online,
	.cpu_offline	= (void *)dae_cpu_offline,
	.init		= (void *)dae_init,
	.exit		= (void *)dae_exit,
	.flags		= SCX_OPS_ENQ_LAST | SCX_OPS_ENQ_EXITING,
	.name		= "dae",
};
