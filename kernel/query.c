// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpufreq.h>
#include <linux/nospec.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "client.h"
#include "domain.h"
#include "observe.h"
#include "power.h"
#include "query.h"
#include "scope.h"

struct question {
	struct dae_client *client;
	struct dae_scope *scope;
	struct dae_answer *answer;
	/* For the kinds that need sums. */
	struct dae_ledger *ledger;
	struct dae_totals totals;
};

static void emit(void *context, const void *item)
{
	struct dae_answer *answer = context;

	if (answer->count == answer->room && answer->room < answer->wanted && !answer->error) {
		u32 room = min(max(4 * answer->room, 16U), answer->wanted);
		void *items = dae_borrow_memory(&answer->loan, room * answer->item_size);

		answer->error = PTR_ERR_OR_ZERO(items);
		if (!answer->error) {
			memcpy(items, answer->items, answer->count * answer->item_size);
			swap(answer->items, items);
			answer->room = room;
			kvfree(items);
		}
	}
	if (answer->count < answer->room)
		memcpy(answer->items + answer->count * answer->item_size, item, answer->item_size);
	answer->count++;
}

static void answer_info(struct question *question)
{
	struct dae_info info = {
		.abi = DAE_ABI_VERSION,
		.features = dae_features(),
		.mechanism = dae_mechanism(),
		.source = dae_platform.source,
		.nr_classes = dae_platform.machine.nr_classes,
		.nr_domains = dae_platform.nr_domains,
		.nr_steps = dae_platform.nr_steps,
		.nr_tasks = dae_task_count(),
		.base_uw = dae_platform.machine.base_uw,
		.move_ns = READ_ONCE(dae_platform.machine.move_ns),
	};

	memcpy(info.profile, dae_platform.profile, sizeof(info.profile));
	emit(question->answer, &info);
}

static void answer_classes(struct question *question)
{
	for (int i = 0; i < dae_platform.machine.nr_classes; i++)
		emit(question->answer, &(struct dae_class_info){
			dae_platform.capacity[i], cpumask_weight(&dae_platform.class_cpus[i])
		});
}

static void answer_domains(struct question *question)
{
	for (int i = 0; i < dae_platform.nr_domains; i++) {
		const struct dae_domain_layout *domain = &dae_platform.domains[i];
		int online = cpumask_first_and(&domain->cpus, cpu_online_mask);
		struct dae_domain_info info = {
			.class_id = domain->class_id,
			.first_cpu = cpumask_first(&domain->cpus),
			.nr_cpus = cpumask_weight(&domain->cpus),
			.first_step = domain->first_step,
			.nr_steps = domain->nr_steps,
		};

		dae_domain_describe(i, &info);
		info.cur_khz = online < nr_cpu_ids ? cpufreq_quick_get(online) : 0;
		emit(question->answer, &info);
	}
}

static void answer_steps(struct question *question)
{
	for (int i = 0; i < dae_platform.nr_steps; i++) {
		const struct dae_step *step = &dae_platform.steps[i];

		emit(question->answer, &(struct dae_step_info){
			step->domain, step->khz, step->active_uw, step->idle_uw
		});
	}
}

static void answer_cpus(struct question *question)
{
	int cpu;

	for_each_possible_cpu(cpu)
		if (per_cpu(dae_cpu_class, cpu) >= 0)
			emit(question->answer, &(struct dae_cpu_info){
				cpu, per_cpu(dae_cpu_class, cpu), per_cpu(dae_cpu_domain, cpu),
				cpu_online(cpu)
			});
}

static struct dae_usage usage_at(const s64 *ns, int index, bool idle)
{
	const struct dae_step *step = &dae_platform.steps[index];
	u64 time_ns = max_t(s64, ns[index], 0);

	return (struct dae_usage){
		.domain = step->domain,
		.khz = step->khz,
		.time_ns = time_ns,
		.energy_nj = dae_energy_nj(time_ns, idle ? step->idle_uw : step->active_uw),
	};
}

static void add_usage(const s64 *ns, bool idle, u64 *time_ns, u64 *energy_nj)
{
	for (int step = 0; step < dae_platform.nr_steps; step++) {
		struct dae_usage usage = usage_at(ns, step, idle);

		*time_ns += usage.time_ns;
		*energy_nj += usage.energy_nj;
	}
}

static void emit_usage(struct dae_answer *answer, const s64 *ns,
		       const struct dae_region_facts *facts)
{
	for (int step = 0; step < dae_platform.nr_steps; step++) {
		struct dae_usage usage = usage_at(ns, step, !facts);

		if (facts) {
			memcpy(usage.name, facts->name, sizeof(usage.name));
			usage.phase = facts->phase;
		}
		if (usage.time_ns)
			emit(answer, &usage);
	}
}

static void answer_totals(struct question *question)
{
	struct dae_totals *totals = &question->totals;
	const struct dae_ledger_entry *entry;
	u64 residency_ns = 0;

	list_for_each_entry(entry, &question->ledger->entries, node)
		add_usage(entry->ns, false, &totals->time_ns[entry->facts.phase],
			  &totals->energy_nj[entry->facts.phase]);
	add_usage(question->ledger->residency_ns, true, &residency_ns, &totals->idle_nj);
	totals->source = dae_platform.source;
	totals->base_nj = dae_energy_nj(totals->elapsed_ns, dae_platform.machine.base_uw);
	totals->syncs = question->ledger->syncs;
	totals->moves = question->ledger->moves;
	emit(question->answer, totals);
}

static void answer_usage(struct question *question)
{
	const struct dae_ledger_entry *entry;

	list_for_each_entry(entry, &question->ledger->entries, node)
		emit_usage(question->answer, entry->ns, &entry->facts);
}

static void answer_idle(struct question *question)
{
	emit_usage(question->answer, question->ledger->residency_ns, NULL);
}

static void answer_regions(struct question *question)
{
	const struct dae_ledger_entry *entry;

	list_for_each_entry(entry, &question->ledger->entries, node) {
		const struct dae_region_facts *facts = &entry->facts;
		struct dae_region_stats stats = {
			.phase = facts->phase,
			.reason = facts->reason,
			.class_id = facts->class_id,
			.khz = facts->khz,
			.instances = facts->instances,
			.work = facts->work,
		};

		memcpy(stats.name, facts->name, sizeof(stats.name));
		add_usage(entry->ns, false, &stats.time_ns, &stats.energy_nj);
		if (stats.time_ns || stats.instances)
			emit(question->answer, &stats);
	}
}

static void answer_tasks(struct question *question)
{
	struct dae_task *task = question->scope ? NULL : dae_task_get_current();
	struct dae_task_stats stats = { };

	if (question->scope)
		dae_scope_list_tasks(question->scope, emit, question->answer);
	if (!task)
		return;
	scoped_guard(mutex, &task->mutex)
		dae_task_describe(task, task_active_pid_ns(current), &stats);
	dae_task_put(task);
	emit(question->answer, &stats);
}

static void emit_model(struct question *question, const struct dae_region *region)
{
	const struct dae_machine *machine = &dae_platform.machine;

	for (int level = 0; level < machine->nr_levels; level++) {
		struct dae_model_entry entry = {
			.phase = region->phase,
			.capacity = dae_platform.capacity[dae_level_class(machine, level)],
			.khz = machine->levels[level].khz,
		};

		scoped_guard(spinlock, &question->client->advice_lock) {
			const struct dae_point *seed = dae_region_seed(region);

			if (!seed)
				return;
			entry.samples = seed[level].samples;
			entry.unit_ps = seed[level].unit_ps;
		}
		memcpy(entry.name, region->name, sizeof(entry.name));
		if (entry.samples)
			emit(question->answer, &entry);
	}
}

static void answer_model(struct question *question)
{
	struct dae_client *client = question->client;
	struct dae_task *task;

	if (!client) {
		question->answer->error = -EOPNOTSUPP;
		return;
	}
	scoped_guard(mutex, &dae_mutex)
		list_for_each_entry(task, &client->tasks, client_node)
			scoped_guard(mutex, &task->mutex)
				dae_observe_share_model(task);
	for (u32 id = 0; dae_client_region(client, id); id++)
		emit_model(question, client->regions[id]);
}

static void sum_current(struct question *question)
{
	struct dae_task *task = dae_task_get_current();

	if (!task)
		return;
	scoped_guard(mutex, &task->mutex) {
		dae_ledger_add_task(question->ledger, task, 1);
		question->totals.elapsed_ns = dae_now_ns() - task->account.created_ns;
		if (task->frames)
			dae_frames_report(task->frames, &question->totals);
	}
	dae_task_put(task);
}

static const struct {
	void (*answer)(struct question *question);
	size_t item_size;
	bool needs_sums;
} kinds[] = {
	[DAE_QUERY_INFO] = { answer_info, sizeof(struct dae_info) },
	[DAE_QUERY_CLASSES] = { answer_classes, sizeof(struct dae_class_info) },
	[DAE_QUERY_DOMAINS] = { answer_domains, sizeof(struct dae_domain_info) },
	[DAE_QUERY_STEPS] = { answer_steps, sizeof(struct dae_step_info) },
	[DAE_QUERY_CPUS] = { answer_cpus, sizeof(struct dae_cpu_info) },
	[DAE_QUERY_TOTALS] = { answer_totals, sizeof(struct dae_totals), true },
	[DAE_QUERY_USAGE] = { answer_usage, sizeof(struct dae_usage), true },
	[DAE_QUERY_REGIONS] = { answer_regions, sizeof(struct dae_region_stats), true },
	[DAE_QUERY_TASKS] = { answer_tasks, sizeof(struct dae_task_stats) },
	[DAE_QUERY_IDLE] = { answer_idle, sizeof(struct dae_usage), true },
	[DAE_QUERY_MODEL] = { answer_model, sizeof(struct dae_model_entry) },
};

size_t dae_query_item_size(u32 kind)
{
	if (kind >= ARRAY_SIZE(kinds))
		return 0;
	return kinds[array_index_nospec(kind, ARRAY_SIZE(kinds))].item_size;
}

void dae_query(struct dae_client *client, struct dae_scope *scope, u32 kind,
	       struct dae_answer *answer)
{
	struct question question = { client, scope, answer };
	struct dae_ledger *ledger __free(dae_ledger) = NULL;

	kind = array_index_nospec(kind, ARRAY_SIZE(kinds));
	if (kinds[kind].needs_sums) {
		ledger = dae_ledger_create();
		if (IS_ERR(ledger)) {
			answer->error = PTR_ERR(no_free_ptr(ledger));
			return;
		}
		question.ledger = ledger;
		if (scope)
			dae_scope_sum(scope, ledger, &question.totals);
		else
			sum_current(&question);
	}
	kinds[kind].answer(&question);
}
