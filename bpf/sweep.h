/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A CPU that is idle, offline or held by a real-time task calls none of our
 * operations. A timer looks after those, and stops when it has nothing to watch.
 */
#ifndef DAE_BPF_SWEEP_H
#define DAE_BPF_SWEEP_H

#include "balance.h"

#define SWEEP_NS		(8 * NSEC_PER_MSEC)
#define MAX_STARVED_SWEEPS	(2000 * NSEC_PER_MSEC / SWEEP_NS)
#define UNPLUG_SWEEPS		8

struct sweeper {
	struct bpf_timer timer;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct sweeper);
} sweeper SEC(".maps");

static u32 sweep_armed;
static bool sweep_ended;
/*
 * What is sent to a CPU as it goes down lands in the kernel's global queue, unannounced.
 * So for a while afterwards, every CPU is made to look there.
 */
static u32 unplug_sweeps;

static struct bpf_timer *sweep_timer(void)
{
	u32 key = 0;

	return bpf_map_lookup_elem(&sweeper, &key);
}

__noinline int sweep_start(void)
{
	struct bpf_timer *timer = sweep_timer();

	if (timer && !__sync_lock_test_and_set(&sweep_armed, 1) &&
	    bpf_timer_start(timer, SWEEP_NS, 0))
		sweep_armed = 0;
	return 0;
}

static __always_inline void sweep_soon(void)
{
	if (!sweep_armed)
		sweep_start();
}

static bool cpu_idle(s32 id)
{
	const struct cpumask *mask = scx_bpf_get_idle_cpumask();
	bool idle = bpf_cpumask_test_cpu(id, mask);

	scx_bpf_put_idle_cpumask(mask);
	return idle;
}

/*
 * On most kernels, only the fair class can take time from a real-time task.
 * The kernel's watchdog would hand over to it too, but after half a minute.
 */
static void watch_for_starvation(struct cpu_state *cpu, bool any_due)
{
	char message[] = "a real-time task starves the tasks bound to CPU %d";
	u64 id = cpu->id;

	if (!cpu->taken ||
	    !(cpu->waiting_weight || any_due || scx_bpf_dsq_nr_queued(DSQ_LOCAL_ON | id))) {
		cpu->starved_sweeps = 0;
		return;
	}
	if (++cpu->starved_sweeps == MAX_STARVED_SWEEPS)
		scx_bpf_error_bstr(message, &id, sizeof(id));
	sweep_soon();
}

/* Whether a throttled task's wait is over. A CPU that does not dispatch has a stale release_ns. */
__noinline bool any_release_due(s32 id)
{
	struct cpu_state *cpu = cpu_state(id);
	u64 release_ns = cpu->release_ns ? dsq_first_key(throttled_dsq(cpu)) : 0;

	return release_ns && release_ns <= bpf_ktime_get_ns();
}

/* Busy CPUs come for the tasks at their next tick. */
static void call_for_rescue(struct cpu_state *cpu, bool any_due)
{
	if (stranded_cpu != NO_CPU || !(cpu->nr_movable || any_due))
		return;
	cpu->queue_went_last = cpu->nr_movable && !(any_due && cpu->queue_went_last);
	stranded_dsq = cpu->queue_went_last ? queue_dsq(cpu) : throttled_dsq(cpu);
	stranded_cpu = cpu->id;
	wake_thief(cpu->class_id);
	wake_allowed_thief(stranded_dsq);
}

static long sweep_cpu(u32 index, s32 *first)
{
	struct cpu_state *cpu = cpu_state((*first + index) % nr_cpu_ids);
	bool active = cpu->ran || cpu->busy, any_due;

	cpu->ran = false;
	if (cpu->waiting_weight || (cpu->online && cpu->idle_requests) ||
	    (cpu->release_ns && (cpu->online || scx_bpf_dsq_nr_queued(throttled_dsq(cpu)) > 0)))
		sweep_soon();
	if (cpu->online &&
	    (unplug_sweeps || (cpu->release_ns && cpu->release_ns <= bpf_ktime_get_ns())))
		scx_bpf_kick_cpu(cpu->id, KICK_PREEMPT);
	if (active) {
		cpu->starved_sweeps = 0;
		return 0;
	}

	any_due = any_release_due(cpu->id);
	if (cpu->online) {
		cpu->quiet = cpu_idle(cpu->id);
		cpu->taken = !cpu->quiet;
		/* The kick also frees a CPU that was claimed for a task which never came. */
		if (cpu->taken || cpu->idle_requests || cpu->waiting_weight)
			scx_bpf_kick_cpu(cpu->id, 0);
		watch_for_starvation(cpu, any_due);
	}
	if (cpu->taken || !cpu->online)
		call_for_rescue(cpu, any_due);
	return 0;
}

static int sweep(void *map, u32 *key, struct sweeper *value)
{
	/* Stranded CPUs take turns. */
	s32 first = stranded_cpu + 1;

	if (sweep_ended)
		return 0;
	__sync_lock_test_and_set(&sweep_armed, 0);
	stranded_cpu = NO_CPU;
	bpf_loop(nr_cpu_ids, sweep_cpu, &first, 0);
	if ((unplug_sweeps && --unplug_sweeps) || stranded_cpu != NO_CPU)
		sweep_soon();
	return 0;
}

static int sweep_init(void)
{
	struct bpf_timer *timer = sweep_timer();

	return timer ? bpf_timer_init(timer, &sweeper, CLOCK_MONOTONIC) : -ENOENT;
}

/* Not from ops.init(): that may sleep, and the verifier would assume the same of sweep(). */
static void sweep_enable(void)
{
	struct bpf_timer *timer = sweep_timer();

	if (timer && !bpf_timer_set_callback(timer, sweep))
		sweep_soon();
}

#endif /* DAE_BPF_SWEEP_H */
