// SPDX-License-Identifier: GPL-2.0-only
#include <linux/binfmts.h>
#include <linux/tracepoint.h>
#include <trace/events/power.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "compat.h"
#include "cpu.h"
#include "hooks.h"
#include "scope.h"

/*
 * Patching the kernel's text stops every CPU, so a series of short commands must
 * not do it each time. A first tag waits while it goes on: hence no round period.
 */
#define LINGER_MS	2300

/* Unlike sched_process_fork, this also sees the workers of io_uring and vhost. */
static void on_fork(void *unused, struct task_struct *child, dae_clone_flags flags)
{
	struct dae_task *parent;

	guard(rcu)();
	guard(preempt)();
	parent = dae_task_find(current);
	dae_affinity_forked(parent, child);
	dae_scopes_forked(parent, child);
}

static void on_exec(void *unused, struct task_struct *p, pid_t old_pid, struct linux_binprm *bprm)
{
	struct dae_task *task;

	guard(preempt)();
	task = dae_task_find(p);
	if (!task)
		return;
	set_bit(DAE_TASK_EXECED, &task->flags);
	dae_affinity_execed(task);
	dae_task_kick(task);
}

static void on_cgroup_move(void *unused, struct cgroup *to, const char *path,
			   struct task_struct *p, bool threadgroup)
{
	dae_scopes_rescan_later();
}

/* Modules are given no symbols for these tracepoints, so they are found by name. */
static struct hook {
	const char *name;
	void *probe;
	bool optional;
	struct tracepoint *tracepoint;
} hooks[] = {
	{ "sched_switch", dae_cpu_switch },
	{ "cpu_frequency", dae_cpu_frequency },
	{ "task_newtask", on_fork },
	{ "sched_process_exec", on_exec },
	{ "cgroup_attach_task", on_cgroup_move, true },
	{ "cgroup_transfer_tasks", on_cgroup_move, true },
};

static bool attached;

static void detach_first(int count)
{
	while (count--)
		if (hooks[count].tracepoint)
			tracepoint_probe_unregister(hooks[count].tracepoint, hooks[count].probe,
						    NULL);
}

int dae_hooks_attach(void)
{
	lockdep_assert_held(&dae_mutex);
	if (attached)
		return 0;
	for (int i = 0; i < ARRAY_SIZE(hooks); i++) {
		int error = !hooks[i].tracepoint ? 0 :
			    tracepoint_probe_register(hooks[i].tracepoint, hooks[i].probe, NULL);

		if (error) {
			detach_first(i);
			return error;
		}
	}
	dae_affinity_watch(true);
	dae_cpus_start();
	attached = true;
	/* In case the caller fails. */
	dae_hooks_release_later();
	return 0;
}

bool dae_hooks_are_attached(void)
{
	return attached;
}

static void release_if_unused(struct work_struct *work)
{
	percpu_down_read(&dae_world);
	mutex_lock(&dae_mutex);
	if (attached && !dae_task_count() && !dae_scope_count()) {
		dae_cpus_stop();
		dae_affinity_watch(false);
		detach_first(ARRAY_SIZE(hooks));
		/* Attaching again waits for a grace period: do not leave that to a first tag. */
		synchronize_rcu_expedited();
		attached = false;
	}
	mutex_unlock(&dae_mutex);
	percpu_up_read(&dae_world);
}

static DECLARE_DELAYED_WORK(release, release_if_unused);

void dae_hooks_release_later(void)
{
	if (!dae_task_count())
		mod_delayed_work(system_power_efficient_wq, &release, msecs_to_jiffies(LINGER_MS));
}

static void find_hook(struct tracepoint *tracepoint, void *unused)
{
	for (int i = 0; i < ARRAY_SIZE(hooks); i++)
		if (!strcmp(tracepoint->name, hooks[i].name))
			hooks[i].tracepoint = tracepoint;
}

int dae_hooks_init(void)
{
	check_trace_callback_type_sched_switch(dae_cpu_switch);
	check_trace_callback_type_cpu_frequency(dae_cpu_frequency);
	check_trace_callback_type_task_newtask(on_fork);
	check_trace_callback_type_sched_process_exec(on_exec);

	for_each_kernel_tracepoint(find_hook, NULL);
	for (int i = 0; i < ARRAY_SIZE(hooks); i++) {
		if (!hooks[i].tracepoint && !hooks[i].optional) {
			pr_err("the kernel has no %s tracepoint\n", hooks[i].name);
			return -ENODEV;
		}
	}
	return dae_affinity_register();
}

void dae_hooks_exit(void)
{
	struct hlist_node *next;
	struct dae_task *task;
	int bucket;

	/* A fork may have added one just as its scope was closed. */
	synchronize_rcu();
	scoped_guard(mutex, &dae_mutex)
		dae_for_each_task(bucket, task, next)
			dae_task_drop_if_unused(task);
	cancel_delayed_work_sync(&release);
	release_if_unused(NULL);
	tracepoint_synchronize_unregister();
	dae_affinity_unregister();
}
