// SPDX-License-Identifier: GPL-2.0-only
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/stringhash.h>

#include "client.h"
#include "cpu.h"
#include "hooks.h"
#include "observe.h"
#include "steer.h"

/* A region's pin and seed come and go, so it pays for both from the start. */
#define REGION_BYTES (sizeof(struct dae_region) + sizeof(struct dae_pin) + \
		      DAE_MAX_LEVELS * sizeof(struct dae_point))

static struct dae_region phases[DAE_NR_PHASES] = {
	{ .phase = DAE_NONE }, { .phase = DAE_ACCESS }, { .phase = DAE_EXECUTE },
};

int dae_client_add_region(struct dae_client *client, const char *name, enum dae_phase phase)
{
	u32 hash = full_name_hash(client, name, strlen(name));
	struct dae_region *region;
	int id, error;

	guard(mutex)(&client->mutex);
	hash_for_each_possible(client->by_name, region, node, hash)
		if (region->phase == phase && !strcmp(region->name, name))
			return region->id;
	id = client->nr_regions;
	if (id == DAE_MAX_REGIONS)
		return -ENOSPC;
	region = kzalloc(sizeof(*region), GFP_KERNEL_ACCOUNT);
	error = region ? dae_borrow(&client->loan, REGION_BYTES) : -ENOMEM;
	if (error) {
		kfree(region);
		return error;
	}
	strscpy(region->name, name, sizeof(region->name));
	region->phase = phase;
	region->id = id;
	hash_add(client->by_name, &region->node, hash);
	client->regions[id] = region;
	/* Pairs with dae_client_region(), which takes no lock. */
	smp_store_release(&client->nr_regions, id + 1);
	return id;
}

struct dae_region *dae_client_region(struct dae_client *client, u32 id)
{
	if (!client)
		return id < DAE_NR_PHASES ? &phases[array_index_nospec(id, DAE_NR_PHASES)] : NULL;
	/* Pairs with dae_client_add_region(). */
	if (id >= smp_load_acquire(&client->nr_regions))
		return NULL;
	return client->regions[array_index_nospec(id, DAE_MAX_REGIONS)];
}

static void free_client(struct dae_client *client)
{
	for (u32 id = 0; id < client->nr_regions; id++) {
		kfree(client->regions[id]->pin);
		kfree(client->regions[id]->seed);
		kfree(client->regions[id]);
	}
	dae_repay(&client->loan);
	kvfree(client);
}

struct dae_client *dae_client_create(void)
{
	struct dae_loan loan = dae_loan_to(current);
	struct dae_client *client = dae_borrow_memory(&loan, sizeof(*client));

	if (IS_ERR(client))
		return client;
	client->loan = loan;
	INIT_LIST_HEAD(&client->tasks);
	spin_lock_init(&client->advice_lock);
	mutex_init(&client->mutex);
	for (int phase = 0; phase < DAE_NR_PHASES; phase++) {
		int id = dae_client_add_region(client, "", phase);

		if (id < 0) {
			free_client(client);
			return ERR_PTR(id);
		}
	}
	return client;
}

static void swap_record(struct dae_task *task, struct dae_mapped_record *record)
{
	dae_account_catch_up(task);
	guard(raw_spinlock_irqsave)(&task->lock);
	swap(task->record, *record);
}

static void forget_regions(struct dae_task *task)
{
	struct dae_tally *tally;

	guard(raw_spinlock_irqsave)(&task->lock);
	dae_for_each_tally(tally, task) {
		if (tally->region >= DAE_NR_PHASES)
			tally->region = DAE_NO_REGION;
		tally->ticks_seen = 0;
		tally->work_seen = 0;
		tally->count_seen = 0;
	}
	task->account.tag = DAE_NONE;
	task->account.tally = task->account.untagged;
}

void dae_client_detach(struct dae_task *task)
{
	struct dae_mapped_record record = { };

	guard(mutex)(&task->mutex);
	if (!task->client)
		return;
	dae_observe_share_model(task);
	dae_steer_forget(task);
	/* The instance under way ends here, too early to be learnt from. */
	dae_observe_last_instance(task);
	swap_record(task, &record);
	dae_record_unmap(&record);
	forget_regions(task);
	dae_settings_init(&task->own);
	if (task->frames)
		task->frames->deadline_ns = 0;
	list_del(&task->client_node);
	task->client = NULL;
}

/* Its scopes may still give it a phase. */
static void let_go(struct dae_task *task)
{
	dae_client_detach(task);
	scoped_guard(mutex, &task->mutex)
		dae_steer_afresh(task);
	dae_task_drop_if_unused(task);
}

void dae_client_destroy(struct dae_client *client)
{
	struct dae_task *task, *next;

	scoped_guard(mutex, &dae_mutex)
		list_for_each_entry_safe(task, next, &client->tasks, client_node)
			let_go(task);
	free_client(client);
}

/* The module's own work may not have got round to the exec yet. */
static struct dae_task *find_current(void)
{
	struct dae_task *task = dae_task_find(current);

	if (task)
		dae_task_depart(task);
	return dae_task_find(current);
}

int dae_client_detach_current(struct dae_client *client)
{
	struct dae_task *task;

	guard(mutex)(&dae_mutex);
	task = find_current();
	if (!task || task->client != client)
		return -ENOENT;
	let_go(task);
	return 0;
}

struct dae_task *dae_client_adopt_current(struct dae_client *client)
{
	struct dae_task *task = dae_task_get_current();
	int error;

	if (task && READ_ONCE(task->client) == client && !test_bit(DAE_TASK_EXECED, &task->flags))
		return task;
	if (task)
		dae_task_put(task);

	guard(mutex)(&dae_mutex);
	error = dae_hooks_attach();
	if (error)
		return ERR_PTR(error);
	task = find_current() ?: dae_task_ensure(current, GFP_KERNEL);
	if (IS_ERR(task))
		return task;
	if (task->client)
		return ERR_PTR(-EBUSY);
	scoped_guard(mutex, &task->mutex) {
		/* A scope may have found it while it still ran as root. */
		error = dae_loan_pass(&task->loan, current);
		if (error)
			return ERR_PTR(error);
		task->client = client;
	}
	list_add(&task->client_node, &client->tasks);
	dae_cpu_refresh(task);
	refcount_inc(&task->refs);
	return task;
}

int dae_client_attach(struct dae_client *client, struct dae_mapped_record *record)
{
	struct dae_task *task = dae_client_adopt_current(client);
	int error = 0;

	if (IS_ERR(task))
		return PTR_ERR(task);
	scoped_guard(mutex, &task->mutex) {
		if (task->record.shared) {
			error = -EBUSY;
			break;
		}
		WRITE_ONCE(record->shared->timed, dae_counter_is_usable());
		WRITE_ONCE(record->shared->tag, task->account.tag);
		swap_record(task, record);
	}
	dae_task_put(task);
	return error;
}

void dae_client_grow_record(struct dae_task *task, struct dae_mapped_record *record)
{
	if (task->record.shared && task->record.address == record->address)
		swap_record(task, record);
}

int dae_client_pin(struct dae_client *client, u32 id, struct dae_pin *pin)
{
	struct dae_region *region = id == DAE_NONE ? NULL : dae_client_region(client, id);
	struct dae_task *task;

	if (region) {
		guard(spinlock)(&client->advice_lock);
		swap(region->pin, pin);
	}
	kfree(pin);
	if (!region)
		return -EINVAL;

	guard(mutex)(&dae_mutex);
	list_for_each_entry(task, &client->tasks, client_node)
		scoped_guard(mutex, &task->mutex)
			dae_steer_afresh(task);
	return 0;
}

struct dae_point *dae_region_seed(const struct dae_region *region)
{
	return region->seed_version == dae_platform.layout_version ? region->seed : NULL;
}

int dae_client_ensure_seed(struct dae_client *client, struct dae_region *region)
{
	struct dae_point *seed __free(kfree) = NULL;

	scoped_guard(spinlock, &client->advice_lock)
		if (dae_region_seed(region))
			return 0;
	seed = kcalloc(DAE_MAX_LEVELS, sizeof(*seed), GFP_KERNEL_ACCOUNT);
	if (!seed)
		return -ENOMEM;
	guard(spinlock)(&client->advice_lock);
	if (!dae_region_seed(region)) {
		swap(region->seed, seed);
		region->seed_version = dae_platform.layout_version;
	}
	return 0;
}

static int level_of(const struct dae_model_entry *entry)
{
	const struct dae_machine *machine = &dae_platform.machine;

	if (entry->phase >= DAE_NR_PHASES || (entry->name[0] && entry->phase == DAE_NONE) ||
	    !entry->samples || !entry->unit_ps || entry->unit_ps > DAE_MAX_UNIT_PS ||
	    !memchr(entry->name, '\0', sizeof(entry->name)))
		return -EINVAL;
	for (int level = 0; level < machine->nr_levels; level++)
		if (machine->levels[level].khz == entry->khz &&
		    dae_platform.capacity[dae_level_class(machine, level)] == entry->capacity)
			return level;
	return -EXDEV;
}

int dae_client_load_model(struct dae_client *client, const struct dae_model_entry *entries,
			  u32 count)
{
	/* Check all, then allocate all, so that a failure changes no model. */
	for (int pass = 0; pass < 3; pass++) {
		for (const struct dae_model_entry *entry = entries; entry < entries + count;
		     entry++) {
			int level = level_of(entry), id;

			cond_resched();
			if (level < 0)
				return level;
			if (!pass)
				continue;
			id = dae_client_add_region(client, entry->name, entry->phase);
			if (id < 0)
				return id;
			if (dae_client_ensure_seed(client, client->regions[id]))
				return -ENOMEM;
			if (pass == 1)
				continue;
			guard(spinlock)(&client->advice_lock);
			client->regions[id]->seed[level] = (struct dae_point){
				entry->unit_ps, min_t(u32, entry->samples, DAE_MAX_SAMPLES)
			};
		}
	}
	return 0;
}
