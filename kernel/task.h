/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The threads that are tagged or measured.
 *
 * Lock order: dae_world, dae_mutex, a task's mutex, dae_registry_lock, the
 * scheduler's locks, a task's lock, a domain's lock.
 */
#ifndef DAE_TASK_H
#define DAE_TASK_H

#include <linux/hashtable.h>
#include <linux/llist.h>
#include <linux/refcount.h>
#include <linux/sched.h>

#include "account.h"
#include "affinity.h"
#include "counter.h"
#include "frame.h"
#include "options.h"
#include "record.h"

#define DAE_TASK_HASH_BITS	12

/* Bits of dae_task.flags. */
enum {
	DAE_TASK_QUEUED,	/* for the module's thread, which looks at the rest */
	DAE_TASK_EXITED,
	DAE_TASK_EXECED,
	DAE_TASK_CROWDED,	/* it had to share its CPU */
};

/**
 * struct dae_orders - the last decision, as the hooks need it. They read it without a lock.
 * @claim_khz: by class, what to occupy a CPU with: see dae_domain_occupy().
 * @target: for the BPF scheduler: see bpf_dae_task_target().
 * @review_at_ns: the running time at which to decide again,
 * @urgent_at_ns: and the clock, or DAE_NEVER.
 * @next_at_ns: the running time at which to claim ahead for its next region, or DAE_NEVER,
 * @next_khz: with this claim
 * @next_cpu: on this CPU, or -1 where it runs.
 * @some_quiet: the record has quiet slots.
 * @displaced: it wants a bigger class than it is on.
 * @may_leave: it should rather leave its class than wait there.
 */
struct dae_orders {
	u32 claim_khz[DAE_MAX_CLASSES];
	s32 target;
	s64 review_at_ns;
	s64 urgent_at_ns;
	s64 next_at_ns;
	u32 next_khz;
	int next_cpu;
	bool some_quiet;
	bool displaced;
	bool may_leave;
};

/**
 * struct dae_absence - a steered thread's time off the CPU
 * @left_ns: the clock when it last left one, or zero.
 * @asleep: it left to sleep,
 * @for_kernel: or for a kernel thread, which is most likely there on its behalf.
 * @slept_ns: time asleep that the policy has not been told about,
 * @delayed_ns: and time lost to kernel threads.
 * @woke_at_ns: its running time when it last woke.
 */
struct dae_absence {
	u64 left_ns;
	bool asleep;
	bool for_kernel;
	u64 slept_ns;
	u64 delayed_ns;
	u64 woke_at_ns;
};

/**
 * struct dae_task - dae's side of a thread
 * @node: in dae_tasks.
 * @p: the thread; holds a reference.
 * @lock: guards @account, @record, @orders and @absence.
 * @account: its time.
 * @record: shared with it. Changing this needs @mutex too.
 * @orders: where it should run.
 * @absence: when it did not run.
 * @flags: DAE_TASK_* bits.
 * @refs: one is dae_tasks'.
 * @queued: in the list of the module's thread.
 * @rcu: for freeing.
 * @affinity: dae's hold on its CPU mask.
 * @members: its scopes, newest first. Under dae_registry_lock.
 * @client_node: in its client's list. Under dae_mutex.
 * @mutex: guards the rest.
 * @removed: it is no longer in dae_tasks.
 * @client: the open device that it tags through, or NULL. Changing this needs dae_mutex too.
 * @own: the settings that it made itself.
 * @settings: those in force.
 * @steering: its policy, from the first time that it is in a phase.
 * @frames: its own, from the first.
 * @loan: for those and its tallies. Its scopes pay for the rest: see struct dae_member.
 * @syncs: tags that entered the kernel.
 * @moves: between classes.
 */
struct dae_task {
	struct hlist_node node;
	struct task_struct *p;
	raw_spinlock_t lock;
	struct dae_account account;
	struct dae_mapped_record record;
	struct dae_orders orders;
	struct dae_absence absence;

	unsigned long flags;
	refcount_t refs;
	struct llist_node queued;
	struct rcu_head rcu;
	struct dae_affinity affinity;
	struct list_head members;
	struct list_head client_node;

	struct mutex mutex;
	bool removed;
	struct dae_client *client;
	struct dae_settings own;
	struct dae_settings settings;
	struct dae_steering *steering;
	struct dae_frames *frames;
	struct dae_loan loan;
	u64 syncs;
	u64 moves;
};

/* Held to remove anything from dae_tasks or a scope, so its holder may walk them and sleep. */
extern struct mutex dae_mutex;
/* Held to change them at all: the fork hook adds to them. */
extern spinlock_t dae_registry_lock;
extern struct hlist_head dae_tasks[1 << DAE_TASK_HASH_BITS];

#define dae_for_each_task(bucket, task, next) \
	hash_for_each_safe(dae_tasks, bucket, next, task, node)

static inline u32 dae_task_hash(const struct task_struct *p)
{
	return hash_ptr(p, DAE_TASK_HASH_BITS);
}

/* Under RCU, with preemption off, or with dae_mutex. */
static inline struct dae_task *dae_task_find(const struct task_struct *p)
{
	struct dae_task *task;

	hlist_for_each_entry_rcu_notrace(task, &dae_tasks[dae_task_hash(p)], node)
		if (task->p == p)
			return task;
	return NULL;
}

/* Finds or adds @p. The hooks must be held. Returns an ERR_PTR, -ESRCH if @p is exiting. */
struct dae_task *dae_task_ensure(struct task_struct *p, gfp_t gfp);
/* The calling thread with a reference, or NULL. */
struct dae_task *dae_task_get_current(void);
void dae_task_put(struct dae_task *task);
/* With dae_mutex: removes @task if it has neither client nor scope. */
void dae_task_drop_if_unused(struct dae_task *task);
/* With dae_mutex: finishes an exit or exec that the hooks have flagged. */
void dae_task_depart(struct dae_task *task);
unsigned int dae_task_count(void);

/* From any context: has the module's thread look at @task. */
void dae_task_kick(struct dae_task *task);

int dae_tasks_init(void);
void dae_tasks_exit(void);

#endif /* DAE_TASK_H */
