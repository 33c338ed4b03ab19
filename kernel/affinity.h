/* SPDX-License-Identifier: GPL-2.0-only */
/* Narrows a thread's CPU mask without ever losing or exceeding the user's own. */
#ifndef DAE_AFFINITY_H
#define DAE_AFFINITY_H

#include <linux/cpumask.h>
#include <linux/spinlock.h>

struct dae_task;

/**
 * struct dae_affinity - dae's hold on a thread's mask
 * @lock: guards @narrowed, @known, @user and @wish. Nests inside the scheduler's locks.
 * @narrowed: the thread's mask is ours now.
 * @known: @user is valid: the mask is ours, or once was.
 * @user: what the user and the cpuset allow.
 * @wish: what the user last asked for, or empty.
 * @setter: the task that is changing the mask for dae. Under the task's mutex,
 * @asked: as are the mask that it passes,
 * @before: and the user's, for where no probe keeps track of that.
 * @seen: the probe saw that change.
 * @restoring: the thread is taking its own mask back, at exec.
 */
struct dae_affinity {
	raw_spinlock_t lock;
	bool narrowed;
	bool known;
	bool seen;
	bool restoring;
	struct task_struct *setter;
	struct cpumask user;
	struct cpumask wish;
	struct cpumask asked;
	struct cpumask before;
};

void dae_affinity_init(struct dae_affinity *affinity);
void dae_affinity_user_mask(struct dae_task *task, struct cpumask *mask);

/*
 * With the task's mutex. Confines it to those of @cpus that the user allows,
 * or to all that the user allows if that is none. It is there on return.
 */
void dae_affinity_confine(struct dae_task *task, const struct cpumask *cpus);

/* From the hooks, with preemption off. @parent is the calling thread's entry, or NULL. */
void dae_affinity_forked(struct dae_task *parent, struct task_struct *child);
void dae_affinity_execed(struct dae_task *task);

/* Without kprobes, dae_affinity_confine() moves a thread but leaves its mask as it was. */
bool dae_affinity_can_hold(void);
void dae_affinity_watch(bool on);
int dae_affinity_register(void);
void dae_affinity_unregister(void);

#endif /* DAE_AFFINITY_H */
