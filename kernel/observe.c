// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#include "client.h"
#include "observe.h"

static void report_time(struct dae_task *task, struct dae_tally *tally)
{
	struct dae_fresh *fresh = tally->fresh;

	guard(raw_spinlock_irqsave)(&task->lock);
	while (fresh->levels) {
		int level = dae_levels_pop(&fresh->levels);

		dae_policy_ran(&task->steering->policy, &dae_platform.machine, learner_of(tally),
			       level, fresh->ns[level]);
		fresh->ns[level] = 0;
	}
}

static void report_instances(struct dae_task *task, struct dae_tally *tally, u64 instances,
			     u64 work)
{
	struct dae_finished finished = { instances, work, 0, level_now(task) };

	if (!instances || !tally->fresh)
		return;
	scoped_guard(raw_spinlock_irqsave, &task->lock)
		if (tally == task->account.tally)
			finished.unfinished_ns = instance_ns(task);
	dae_policy_finished(&task->steering->policy, &dae_platform.machine, learner_of(tally),
			    &finished);
}

void dae_observe(struct dae_task *task)
{
	struct dae_absence absence;
	struct dae_tally *tally;

	scoped_guard(raw_spinlock_irqsave, &task->lock) {
		dae_account_settle(task, dae_now_ns());
		absence = task->absence;
		task->absence.slept_ns = 0;
		task->absence.delayed_ns = 0;
	}
	dae_for_each_tally(tally, task) {
		/* What is missed here is reported the next time. */
		if (tally->fresh && data_race(tally->fresh->levels))
			report_time(task, tally);
	}
	dae_for_each_tally(tally, task) {
		u64 work;
		u32 instances = dae_account_take_instances(task, tally, &work);

		report_instances(task, tally, instances, work);
	}
	if (task->steering) {
		dae_policy_slept(&task->steering->policy, absence.slept_ns);
		dae_policy_delayed(&task->steering->policy, absence.delayed_ns, false);
	}
}

int dae_observe_follow(struct dae_task *task, struct dae_tally *tally)
{
	struct dae_followed *followed;

	if (tally->fresh)
		return 0;
	followed = dae_borrow_memory(&task->steering->loan, sizeof(*followed));
	if (IS_ERR(followed))
		return PTR_ERR(followed);
	if (task->client) {
		guard(spinlock)(&task->client->advice_lock);
		dae_policy_add(&task->steering->policy, &followed->learner, tally->facts.phase,
			       dae_region_seed(dae_client_region(task->client, tally->region)));
	} else {
		dae_policy_add(&task->steering->policy, &followed->learner, tally->facts.phase,
			       NULL);
	}

	guard(raw_spinlock_irqsave)(&task->lock);
	tally->fresh = &followed->fresh;
	return 0;
}

void dae_observe_instance(struct dae_task *task)
{
	struct dae_tally *tally;

	dae_observe(task);
	scoped_guard(raw_spinlock_irqsave, &task->lock) {
		tally = task->account.tally;
		task->account.instance_at_ns = task->account.running_ns;
	}
	tally->facts.instances++;
	/* With a hint, phases are guesses by a monitor, and their lengths mean nothing. */
	if (task->account.tag != DAE_NONE ||
	    dae_setting(&task->settings, DAE_SETTING_STALL) == DAE_UNSET)
		report_instances(task, tally, 1, 0);
}

void dae_observe_last_instance(struct dae_task *task)
{
	struct dae_tally *tally = READ_ONCE(task->account.tally);

	if (READ_ONCE(task->account.tag) == DAE_NONE)
		return;
	tally->facts.instances++;
	if (tally->region < task->record.nr_slots)
		tally->facts.work += READ_ONCE(task->record.shared->slots[tally->region].work) -
				     tally->work_seen;
}

void dae_observe_share_model(struct dae_task *task)
{
	struct dae_tally *tally;

	dae_observe(task);
	dae_for_each_tally(tally, task) {
		struct dae_region *region = dae_client_region(task->client, tally->region);
		const struct dae_learner *learner = learner_of(tally);

		if (!region || !learner ||
		    learner->curve.points[task->steering->policy.reference].samples < 2 ||
		    dae_client_ensure_seed(task->client, region))
			continue;
		guard(spinlock)(&task->client->advice_lock);
		memcpy(region->seed, learner->curve.points, sizeof(learner->curve.points));
	}
}
