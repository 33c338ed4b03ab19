// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel knows how long a thread ran, and at which step. The record only
 * says how to share that among the thread's regions.
 */
#include <linux/slab.h>

#include "charge.h"
#include "compat.h"
#include "power.h"
#include "task.h"

/* This bounds the walks that are made with interrupts off. */
#define MAX_LIVE_TALLIES	256

DEFINE_PER_CPU(u16, dae_cpu_step);

void dae_region_facts_init(struct dae_region_facts *facts, const char *name, enum dae_phase phase)
{
	strscpy(facts->name, name, sizeof(facts->name));
	facts->phase = phase;
	facts->class_id = -1;
}

size_t dae_tally_size(void)
{
	return sizeof(struct dae_tally) + dae_platform.max_steps * sizeof(s64);
}

int dae_account_init(struct dae_account *account, gfp_t gfp)
{
	account->tallies = kzalloc(dae_tally_size(), gfp);
	if (!account->tallies)
		return -ENOMEM;
	dae_region_facts_init(&account->tallies->facts, "", DAE_NONE);
	account->tallies->live = true;
	account->nr_tallies = 1;
	account->tally = account->tallies;
	account->untagged = account->tallies;
	account->cpu = -1;
	account->created_ns = dae_now_ns();
	return 0;
}

void dae_account_destroy(struct dae_account *account)
{
	while (account->tallies) {
		struct dae_tally *tally = account->tallies;

		account->tallies = tally->next;
		kvfree(tally);
	}
}

static struct dae_tally **link_to(struct dae_task *task, const struct dae_tally *tally)
{
	struct dae_tally **link = &task->account.tallies;

	while (*link != tally)
		link = &(*link)->next;
	return link;
}

struct dae_tally *dae_account_tally(struct dae_task *task, u32 region, const char *name,
				    enum dae_phase phase)
{
	struct dae_tally *tally, **end = NULL;

	dae_for_each_tally(tally, task)
		if (tally->region == region)
			return tally;
	/* After an exec, the same name may come back under another number. */
	dae_for_each_tally(tally, task)
		if (tally->facts.phase == phase && !strcmp(tally->facts.name, name))
			break;
	if (!tally) {
		if (task->account.nr_tallies >= DAE_MAX_SCOPE_REGIONS)
			return ERR_PTR(-ENOSPC);
		tally = dae_borrow_memory(&task->loan, dae_tally_size());
		if (IS_ERR(tally))
			return tally;
		dae_region_facts_init(&tally->facts, name, phase);
		end = link_to(task, NULL);
	}
	guard(raw_spinlock_irqsave)(&task->lock);
	tally->region = region;
	if (end) {
		*end = tally;
		task->account.nr_tallies++;
	}
	return tally;
}

void dae_account_revive(struct dae_task *task, struct dae_tally *tally)
{
	struct dae_tally **link = link_to(task, tally), *oldest;
	int count = 0;

	guard(raw_spinlock_irqsave)(&task->lock);
	dae_account_settle(task, dae_now_ns());
	*link = tally->next;
	tally->next = task->account.tallies;
	tally->live = true;
	task->account.tallies = tally;
	dae_for_each_live_tally(oldest, task) {
		if (++count <= MAX_LIVE_TALLIES)
			continue;
		oldest->live = false;
		if (oldest->region < task->record.nr_slots)
			WRITE_ONCE(task->record.shared->slots[oldest->region].quiet, 0);
	}
}

/*
 * The thread has tagged since it was last charged. Its ticks also run while it
 * sleeps, but only in the region where that charge left it: so the others get
 * their ticks, and that one gets the rest.
 *
 * Without ticks, a region that is found entered quietly gets it all. The one
 * that the last charge left is no fair sample: a sync may have chosen the moment.
 */
void dae_charge_by_record(struct dae_task *task, int step, u64 ns)
{
	struct dae_account *account = &task->account;
	const struct dae_record *record = task->record.shared;
	u32 tag = READ_ONCE(record->tag);
	u64 stamp = READ_ONCE(record->stamp);
	u64 open_ns = dae_ticks_to_ns(dae_counter_read() - stamp, ns);
	struct dae_tally *tally, *entered = NULL, *gets_rest = account->tally;

	dae_for_each_live_tally(tally, task) {
		struct dae_tally *payer;
		u64 ticks, part_ns;

		if (tally->region >= task->record.nr_slots)
			continue;
		ticks = READ_ONCE(record->slots[tally->region].ticks);
		if (ticks == tally->ticks_seen && tally->region != tag)
			continue;
		payer = tally->region == DAE_NONE ? account->untagged : tally;
		if (tally->region == tag) {
			entered = payer;
			if (!dae_counter_is_usable() &&
			    READ_ONCE(record->slots[tally->region].quiet))
				gets_rest = payer;
		}
		if (tally->region != account->tag) {
			part_ns = dae_ticks_to_ns(ticks - tally->ticks_seen, ns);
			if (tally->region == tag)
				part_ns = min(part_ns + open_ns, ns);
			dae_charge(payer, step, part_ns);
			ns -= part_ns;
		}
		tally->ticks_seen = ticks;
	}
	dae_charge(gets_rest, step, ns);

	/* A region that is not live has to wait for its DAE_IOC_SYNC. */
	if (entered) {
		account->tally = entered;
		account->tag = tag;
		account->stamp = stamp;
		account->instance_at_ns = account->running_ns - open_ns;
	}
}

void dae_account_settle(struct dae_task *task, u64 now)
{
	/* Pairs with dae_charge_switch(), which starts the clock without the lock. */
	int cpu = smp_load_acquire(&task->account.cpu);

	if (cpu >= 0)
		dae_charge_until(task, now, READ_ONCE(per_cpu(dae_cpu_step, cpu)));
}

void dae_account_catch_up(struct dae_task *task)
{
	guard(raw_spinlock_irqsave)(&task->lock);
	dae_account_settle(task, dae_now_ns());
}

void dae_account_sum(struct dae_task *task, u64 *time_ns, u64 *energy_nj)
{
	struct dae_tally *tally;

	dae_account_catch_up(task);
	dae_for_each_tally(tally, task) {
		guard(raw_spinlock_irqsave)(&task->lock);
		for (int step = 0; step < dae_platform.nr_steps; step++) {
			if (!tally->ns[step])
				continue;
			time_ns[tally->facts.phase] += tally->ns[step];
			energy_nj[tally->facts.phase] +=
				dae_energy_nj(tally->ns[step], dae_platform.steps[step].active_uw);
		}
	}
}

u32 dae_account_take_instances(struct dae_task *task, struct dae_tally *tally, u64 *work)
{
	const struct dae_slot *slot;
	u32 instances;

	*work = 0;
	if (tally->region >= task->record.nr_slots)
		return 0;
	slot = &task->record.shared->slots[tally->region];
	instances = READ_ONCE(slot->count) - tally->count_seen;
	if (!instances)
		return 0;
	*work = READ_ONCE(slot->work) - tally->work_seen;
	tally->count_seen += instances;
	tally->work_seen += *work;
	tally->facts.instances += instances;
	tally->facts.work += *work;
	return instances;
}
