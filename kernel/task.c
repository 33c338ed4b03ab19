// SPDX-License-Identifier: GPL-2.0-only
#include <linux/irq_work.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "client.h"
#include "compat.h"
#include "cpu.h"
#include "domain.h"
#include "hooks.h"
#include "scope.h"
#include "steer.h"
#include "task.h"

DEFINE_MUTEX(dae_mutex);
DEFINE_SPINLOCK(dae_registry_lock);
struct hlist_head dae_tasks[1 << DAE_TASK_HASH_BITS];

static unsigned int nr_tasks;
static struct kthread_worker *worker;
static LLIST_HEAD(urgent_kicks);
static LLIST_HEAD(routine_kicks);
static LLIST_HEAD(retried_kicks);
static LLIST_HEAD(departures);

static void free_after_rcu(struct rcu_head *rcu)
{
	struct dae_task *task = container_of(rcu, struct dae_task, rcu);

	put_task_struct(task->p);
	dae_account_destroy(&task->account);
	kvfree(task->frames);
	dae_repay(&task->loan);
	kfree(task);
}

void dae_task_put(struct dae_task *task)
{
	if (refcount_dec_and_test(&task->refs))
		call_rcu(&task->rcu, free_after_rcu);
}

static struct dae_task *alloc_task(struct task_struct *p, gfp_t gfp)
{
	struct dae_task *task = kzalloc(sizeof(*task), gfp);

	if (!task || dae_account_init(&task->account, gfp)) {
		kfree(task);
		return NULL;
	}
	task->p = get_task_struct(p);
	task->loan = dae_loan_to(p);
	raw_spin_lock_init(&task->lock);
	mutex_init(&task->mutex);
	refcount_set(&task->refs, 1);
	INIT_LIST_HEAD(&task->members);
	dae_affinity_init(&task->affinity);
	dae_settings_init(&task->own);
	dae_settings_init(&task->settings);
	dae_orders_init(&task->orders);
	return task;
}

struct dae_task *dae_task_ensure(struct task_struct *p, gfp_t gfp)
{
	struct dae_task *task = dae_task_find(p), *fresh;

	if (task)
		return task;
	if (p->flags & PF_EXITING)
		return ERR_PTR(-ESRCH);
	fresh = alloc_task(p, gfp | __GFP_ACCOUNT | __GFP_NOWARN);
	if (!fresh)
		return ERR_PTR(-ENOMEM);
	scoped_guard(spinlock, &dae_registry_lock) {
		task = dae_task_find(p);
		if (!task) {
			hlist_add_head_rcu(&fresh->node, &dae_tasks[dae_task_hash(p)]);
			nr_tasks++;
		}
	}
	if (task) {
		dae_task_put(fresh);
		return task;
	}
	/* Either its last context switch finds the entry, or we see it exiting. */
	smp_mb();
	if (READ_ONCE(p->flags) & PF_EXITING) {
		set_bit(DAE_TASK_EXITED, &fresh->flags);
		dae_task_kick(fresh);
	}
	return fresh;
}

struct dae_task *dae_task_get_current(void)
{
	struct dae_task *task;

	guard(rcu)();
	task = dae_task_find(current);
	return task && refcount_inc_not_zero(&task->refs) ? task : NULL;
}

void dae_task_drop_if_unused(struct dae_task *task)
{
	lockdep_assert_held(&dae_mutex);
	if (task->removed || task->client || !list_empty(&task->members))
		return;
	scoped_guard(mutex, &task->mutex) {
		dae_steer_forget(task);
		scoped_guard(spinlock, &dae_registry_lock) {
			/* The fork hook may have been joining it to a scope. */
			if (!list_empty(&task->members))
				return;
			hash_del_rcu(&task->node);
			WRITE_ONCE(task->removed, true);
			nr_tasks--;
		}
	}
	dae_cpu_refresh(task);
	dae_hooks_release_later();
	dae_task_put(task);
}

unsigned int dae_task_count(void)
{
	return READ_ONCE(nr_tasks);
}

static bool is_departing(const struct dae_task *task)
{
	return READ_ONCE(task->flags) & (BIT(DAE_TASK_EXITED) | BIT(DAE_TASK_EXECED));
}

static void retry_kicks(struct work_struct *work);
static DECLARE_DELAYED_WORK(retry_work, retry_kicks);

static void mark_dequeued(struct dae_task *task)
{
	clear_bit_unlock(DAE_TASK_QUEUED, &task->flags);
	/* A kick from here on queues it again. */
	smp_mb__after_atomic();
}

/* Returns false if the task is busy. It may be so for long, if its owner starves it. */
static bool attend_to(struct dae_task *task)
{
	if (READ_ONCE(task->removed))
		return true;
	if (is_departing(task)) {
		dae_task_kick(task);
		return true;
	}
	if (!mutex_trylock(&task->mutex))
		return false;
	dae_steer_afresh(task);
	mutex_unlock(&task->mutex);
	return true;
}

static void attend_to_all(struct llist_head *list)
{
	struct dae_task *task, *next;

	llist_for_each_entry_safe(task, next, llist_del_all(list), queued) {
		bool done;

		mark_dequeued(task);
		percpu_down_read(&dae_world);
		done = attend_to(task);
		percpu_up_read(&dae_world);
		if (done || test_and_set_bit(DAE_TASK_QUEUED, &task->flags)) {
			dae_task_put(task);
		} else {
			llist_add(&task->queued, &retried_kicks);
			queue_delayed_work(system_highpri_wq, &retry_work, 1);
		}
		cond_resched();
	}
}

/* All in one turn at dae_mutex: between large queries, one at a time would never catch up. */
static void see_off(struct work_struct *work)
{
	struct dae_task *task, *next;

	percpu_down_read(&dae_world);
	mutex_lock(&dae_mutex);
	llist_for_each_entry_safe(task, next, llist_del_all(&departures), queued) {
		mark_dequeued(task);
		if (!task->removed && is_departing(task))
			dae_task_depart(task);
		else if (!task->removed)
			dae_task_kick(task);
		dae_task_put(task);
		cond_resched();
	}
	mutex_unlock(&dae_mutex);
	percpu_up_read(&dae_world);
}

static void retry_kicks(struct work_struct *work)
{
	attend_to_all(&retried_kicks);
}

static void attend_to_routine(struct work_struct *work)
{
	attend_to_all(&routine_kicks);
}

static void attend_to_urgent(struct kthread_work *work)
{
	attend_to_all(&urgent_kicks);
}

static DECLARE_WORK(departure_work, see_off);
static DECLARE_WORK(routine_work, attend_to_routine);
static DEFINE_KTHREAD_WORK(urgent_work, attend_to_urgent);

static void wake_workers(struct irq_work *work)
{
	if (!llist_empty(&urgent_kicks))
		kthread_queue_work(worker, &urgent_work);
	if (!llist_empty(&routine_kicks))
		queue_work(system_highpri_wq, &routine_work);
	if (!llist_empty(&departures))
		queue_work(system_highpri_wq, &departure_work);
}

static struct irq_work wake = IRQ_WORK_INIT_HARD(wake_workers);

static struct llist_head *list_for(const struct dae_task *task)
{
	if (is_departing(task))
		return &departures;
	/* A real-time thread sends schedutil to top speed, unless we hold the clocks. */
	return READ_ONCE(task->orders.claim_khz[0]) == DAE_CPU_NEIGHBOUR ? &routine_kicks :
									   &urgent_kicks;
}

void dae_task_kick(struct dae_task *task)
{
	if (test_and_set_bit(DAE_TASK_QUEUED, &task->flags) || !refcount_inc_not_zero(&task->refs))
		return;
	llist_add(&task->queued, list_for(task));
	irq_work_queue(&wake);
}

void dae_task_depart(struct dae_task *task)
{
	bool exited = test_bit(DAE_TASK_EXITED, &task->flags);

	if (!is_departing(task))
		return;
	dae_client_detach(task);
	clear_bit(DAE_TASK_EXECED, &task->flags);
	/* The review must not miss the credentials of a second exec. */
	smp_mb__after_atomic();
	dae_scopes_review(task, exited);
	if (!exited) {
		guard(mutex)(&task->mutex);
		dae_steer_afresh(task);
	}
	dae_task_drop_if_unused(task);
}

int dae_tasks_init(void)
{
	worker = kthread_run_worker(0, "dae/steer");
	if (IS_ERR(worker))
		return PTR_ERR(worker);
	/* It keeps deadlines, and frees threads that wait behind others. */
	sched_set_fifo_low(worker->task);
	return 0;
}

/* No descriptor is open and no hook attached, so only kicks for removed tasks are left. */
void dae_tasks_exit(void)
{
	for (int pass = 0; pass < 2; pass++) {
		irq_work_sync(&wake);
		kthread_flush_worker(worker);
		flush_work(&routine_work);
		flush_work(&departure_work);
		flush_delayed_work(&retry_work);
	}
	kthread_destroy_worker(worker);
	rcu_barrier();
}
