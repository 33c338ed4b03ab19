// SPDX-License-Identifier: GPL-2.0-only
/*
 * set_cpus_allowed_ptr() ignores cpusets, and nothing exported says what they
 * allow. Comparing masks would miss a restriction that equals our own. So a
 * kprobe watches the one function that every change goes through, under the
 * scheduler's locks: others' masks become the user's mask, and ours are cut
 * down to it there, where no change can come in between.
 */
#include <linux/kprobes.h>

#include "compat.h"
#include "task.h"

static bool can_hold, can_report;
/* By hash, the threads that were held since the probes came on. It outlives their entries. */
static DECLARE_BITMAP(once_held, 1 << DAE_TASK_HASH_BITS);

void dae_affinity_init(struct dae_affinity *affinity)
{
	raw_spin_lock_init(&affinity->lock);
}

bool dae_affinity_can_hold(void)
{
	return can_hold;
}

void dae_affinity_user_mask(struct dae_task *task, struct cpumask *mask)
{
	guard(raw_spinlock_irqsave)(&task->affinity.lock);
	cpumask_copy(mask, task->affinity.known ? &task->affinity.user : &task->p->cpus_mask);
}

static void cut_down(struct dae_task *task, struct cpumask *mask, const struct cpumask *user)
{
	cpumask_and(mask, mask, user);
	if (!cpumask_intersects(mask, cpu_active_mask) || test_bit(DAE_TASK_EXECED, &task->flags))
		cpumask_copy(mask, user);
}

/*
 * When the last CPU of a mask goes offline, the kernel forgets what the user had
 * asked for. If that mask was ours, the user's must still narrow the cpuset's.
 */
static void follow_others(struct dae_task *task, const struct cpumask *mask)
{
	struct dae_affinity *affinity = &task->affinity;

	if (task->p->user_cpus_ptr || !READ_ONCE(task->steering) ||
	    !cpumask_and(&affinity->user, mask, &affinity->wish) ||
	    !cpumask_intersects(&affinity->user, cpu_active_mask))
		cpumask_copy(&affinity->user, mask);
	affinity->narrowed = !cpumask_equal(mask, &affinity->user);
}

static int mask_changes(struct kprobe *probe, struct pt_regs *regs)
{
	struct task_struct *p = (struct task_struct *)dae_probed_argument(regs, 0);
	struct dae_task *task = dae_task_find(p);
	struct dae_mask_change change = dae_probed_mask_change(regs);
	struct cpumask *mask = change.mask;
	struct dae_affinity *affinity;

	/* migrate_enable() passes the task's own mask. */
	if (!task || mask == &p->cpus_mask)
		return 0;
	affinity = &task->affinity;

	guard(raw_spinlock)(&affinity->lock);
	if (READ_ONCE(affinity->setter) == current || (p == current && affinity->restoring)) {
		if (!affinity->narrowed)
			cpumask_copy(&affinity->user, &p->cpus_mask);
		if (p->user_cpus_ptr)
			cpumask_copy(&affinity->wish, p->user_cpus_ptr);
		if (!affinity->known)
			set_bit(dae_task_hash(p), once_held);
		affinity->known = true;
		affinity->seen = true;
		cut_down(task, mask, &affinity->user);
		/* The kernel is about to refuse a mask that is all offline, and ours will stay. */
		if (cpumask_intersects(mask, cpu_active_mask))
			affinity->narrowed = !cpumask_equal(mask, &affinity->user);
	} else if (cpumask_intersects(mask, cpu_active_mask)) {
		if (change.user_mask)
			cpumask_clear(&affinity->wish);
		follow_others(task, mask);
		if (READ_ONCE(task->steering))
			dae_task_kick(task);
	}
	return 0;
}

static struct kprobe change_probe = {
	.symbol_name = "__set_cpus_allowed_ptr_locked",
	.pre_handler = mask_changes,
	.flags = KPROBE_FLAG_DISABLED,
};

/* Programs size thread pools from sched_getaffinity(), and restore what it told them. */
struct report {
	pid_t pid;
	struct cpumask *mask;
};

static int report_begins(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct report *report = (struct report *)instance->data;

	report->pid = dae_probed_argument(regs, 0);
	report->mask = (struct cpumask *)dae_probed_argument(regs, 1);
	return 0;
}

static int report_ends(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct report *report = (struct report *)instance->data;
	struct dae_task *task;

	guard(rcu)();
	task = dae_task_find(report->pid ? pid_task(find_vpid(report->pid), PIDTYPE_PID) : current);
	if (!task || regs_return_value(regs))
		return 0;
	guard(raw_spinlock_irqsave)(&task->affinity.lock);
	/* If all of the user's CPUs are offline, the kernel has chosen others. */
	if (task->affinity.known && cpumask_intersects(&task->affinity.user, cpu_active_mask))
		cpumask_and(report->mask, &task->affinity.user, cpu_active_mask);
	return 0;
}

static struct kretprobe report_probe = {
	.kp.symbol_name = "sched_getaffinity",
	.kp.flags = KPROBE_FLAG_DISABLED,
	.entry_handler = report_begins,
	.handler = report_ends,
	.data_size = sizeof(struct report),
	.maxactive = 256,
};

/*
 * Without the probe, the mask is ours only for the length of the move. Putting
 * it back would undo a cpuset's change meanwhile, so those threads stay put.
 */
static void nudge(struct dae_task *task)
{
	struct dae_affinity *affinity = &task->affinity;

	if (cpumask_test_cpu(task_cpu(task->p), &affinity->asked) || dae_has_cpuset(task->p))
		return;
	cpumask_copy(&affinity->before, &task->p->cpus_mask);
	if (cpumask_and(&affinity->asked, &affinity->asked, &affinity->before) &&
	    !set_cpus_allowed_ptr(task->p, &affinity->asked) &&
	    cpumask_equal(&task->p->cpus_mask, &affinity->asked))
		set_cpus_allowed_ptr(task->p, &affinity->before);
}

void dae_affinity_confine(struct dae_task *task, const struct cpumask *cpus)
{
	struct dae_affinity *affinity = &task->affinity;

	cpumask_copy(&affinity->asked, cpus);
	if (!can_hold) {
		nudge(task);
		return;
	}
	scoped_guard(raw_spinlock_irqsave, &affinity->lock) {
		cpumask_copy(&affinity->before,
			     affinity->narrowed ? &affinity->user : &task->p->cpus_mask);
		affinity->seen = false;
		cut_down(task, &affinity->asked,
			 affinity->known ? &affinity->user : &affinity->before);
		if (cpumask_equal(&affinity->asked, &task->p->cpus_mask))
			return;
	}
	WRITE_ONCE(affinity->setter, current);
	set_cpus_allowed_ptr(task->p, &affinity->asked);
	WRITE_ONCE(affinity->setter, NULL);
	if (READ_ONCE(affinity->seen))
		return;

	/* Kprobes are switched off, in debugfs or by sysctl: nothing may be held. */
	set_cpus_allowed_ptr(task->p, &affinity->before);
	guard(raw_spinlock_irqsave)(&affinity->lock);
	affinity->narrowed = false;
	affinity->known = false;
}

static DEFINE_PER_CPU(struct cpumask, hook_mask);

/*
 * The child's mask was copied when the fork began, and we may have let go of the parent since.
 * Neither call below sleeps: the child has not run yet, and we stay on an allowed CPU.
 */
void dae_affinity_forked(struct dae_task *parent, struct task_struct *child)
{
	struct cpumask *mask = this_cpu_ptr(&hook_mask);

	guard(rcu)();
	if (!test_bit(dae_task_hash(current), once_held) || (child->flags & PF_KTHREAD) ||
	    !dae_same_cpuset(current, child))
		return;
	/* A second round catches a cpuset that changed both masks meanwhile. */
	for (int round = 0; round < 3; round++) {
		if (parent)
			dae_affinity_user_mask(parent, mask);
		else
			cpumask_copy(mask, &current->cpus_mask);
		if (cpumask_equal(mask, &child->cpus_mask) ||
		    !cpumask_test_cpu(task_cpu(child), mask))
			break;
		set_cpus_allowed_ptr(child, mask);
	}
}

void dae_affinity_execed(struct dae_task *task)
{
	struct cpumask *mask = this_cpu_ptr(&hook_mask);

	dae_affinity_user_mask(task, mask);
	if (!READ_ONCE(task->affinity.narrowed) || !cpumask_test_cpu(smp_processor_id(), mask))
		return;
	task->affinity.restoring = true;
	set_cpus_allowed_ptr(current, mask);
	task->affinity.restoring = false;
}

void dae_affinity_watch(bool on)
{
	bitmap_zero(once_held, 1 << DAE_TASK_HASH_BITS);
	if (can_hold)
		WARN_ON_ONCE(on ? enable_kprobe(&change_probe) : disable_kprobe(&change_probe));
	if (can_report)
		WARN_ON_ONCE(on ? enable_kretprobe(&report_probe) :
				  disable_kretprobe(&report_probe));
}

int dae_affinity_register(void)
{
	int error = register_kprobe(&change_probe);

	can_hold = !error;
	error = error ?: register_kretprobe(&report_probe);
	can_report = !error;
	if (error == -ENOMEM)
		return error;
	if (!can_hold)
		pr_info("cannot watch affinity changes (%pe): threads are moved, but not held\n",
			ERR_PTR(error));
	return 0;
}

void dae_affinity_unregister(void)
{
	if (can_report)
		unregister_kretprobe(&report_probe);
	if (can_hold)
		unregister_kprobe(&change_probe);
}
