// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "client.h"
#include "cpu.h"
#include "domain.h"
#include "observe.h"
#include "steer.h"
#include "trace.h"

/* The way into and out of the kernel, which no clock in here sees. */
#define SYSCALL_NS		1000
#define MAX_DELAY_NS		(500 * NSEC_PER_USEC)
#define DISPLACED_REVIEW_NS	(4 * NSEC_PER_MSEC)

void dae_orders_init(struct dae_orders *orders)
{
	*orders = (struct dae_orders){
		.target = -1,
		.review_at_ns = DAE_NEVER,
		.urgent_at_ns = DAE_NEVER,
		.next_at_ns = DAE_NEVER,
	};
	memset32(orders->claim_khz, DAE_CPU_NEIGHBOUR, DAE_MAX_CLASSES);
}

void dae_steer_end_quiet(struct dae_task *task)
{
	struct dae_tally *tally;

	dae_for_each_live_tally(tally, task)
		if (tally->region < task->record.nr_slots)
			WRITE_ONCE(task->record.shared->slots[tally->region].quiet, 0);
	task->orders.some_quiet = false;
}

int dae_steer_start(struct dae_task *task)
{
	struct dae_steering *steering;
	struct dae_loan loan;

	if (task->steering)
		return 0;
	loan = dae_loan_to(task->p);
	steering = dae_borrow_memory(&loan, sizeof(*steering));
	if (IS_ERR(steering))
		return PTR_ERR(steering);
	steering->loan = loan;
	dae_policy_init(&steering->policy);
	scoped_guard(raw_spinlock_irqsave, &task->lock) {
		task->absence = (struct dae_absence){ .woke_at_ns = task->account.running_ns };
		WRITE_ONCE(task->steering, steering);
	}
	/* Until now, nobody has kept track of which CPUs are in use. */
	if (atomic_inc_return(&dae_nr_steered) == 1)
		dae_cpus_refresh();
	return 0;
}

static void set_claims(struct dae_steering *steering, bool claims)
{
	if (steering->claims != claims)
		dae_domains_add_claimant(claims ? 1 : -1);
	steering->claims = claims;
}

void dae_steer_forget(struct dae_task *task)
{
	struct dae_steering *steering = task->steering;
	struct dae_tally *tally;

	if (!steering)
		return;
	dae_observe(task);
	if (!test_bit(DAE_TASK_EXITED, &task->flags))
		dae_place_release(task);
	scoped_guard(raw_spinlock_irqsave, &task->lock) {
		dae_steer_end_quiet(task);
		dae_orders_init(&task->orders);
		WRITE_ONCE(task->steering, NULL);
	}
	dae_for_each_tally(tally, task) {
		struct dae_fresh *fresh = tally->fresh;

		scoped_guard(raw_spinlock_irqsave, &task->lock)
			tally->fresh = NULL;
		kvfree(fresh);
	}
	dae_cpu_refresh(task);
	set_claims(steering, false);
	if (atomic_dec_and_test(&dae_nr_steered))
		dae_cpus_refresh();
	dae_repay(&steering->loan);
	kvfree(steering);
}

/* By class, the fastest level that the thread's mask and others' limits allow. */
static bool find_tops(const struct cpumask *allowed, s8 *top)
{
	const struct dae_machine *machine = &dae_platform.machine;
	bool found = false;

	memset(top, DAE_NO_LEVEL, DAE_MAX_CLASSES);
	for (int id = 0; id < dae_platform.nr_domains; id++) {
		const struct dae_domain_layout *domain = &dae_platform.domains[id];
		int level = machine->classes[domain->class_id].last;
		u32 ceiling_khz;

		if (!cpumask_intersects(&domain->cpus, allowed))
			continue;
		ceiling_khz = dae_domain_ceiling_khz(id);
		while (level > machine->classes[domain->class_id].first &&
		       machine->levels[level].khz > ceiling_khz)
			level--;
		top[domain->class_id] = max_t(int, top[domain->class_id], level);
		found = true;
	}
	return found;
}

static void mark_pins(struct dae_task *task)
{
	struct dae_tally *tally;

	dae_for_each_tally(tally, task) {
		const struct dae_region *region = dae_client_region(task->client, tally->region);

		if (tally->fresh)
			learner_of(tally)->pinned = region && READ_ONCE(region->pin);
	}
}

static void find_conditions(struct dae_task *task)
{
	struct dae_conditions *conditions = &task->steering->conditions;
	struct cpumask *allowed = &task->steering->placement.allowed;
	const struct dae_settings *settings = &task->settings;
	int team = min(get_nr_threads(task->p), atomic_read(&dae_nr_steered));
	const struct cpumask *big_cpus =
		&dae_platform.class_cpus[dae_platform.machine.nr_classes - 1];

	*conditions = (struct dae_conditions){
		.slowdown_permille = dae_setting(settings, DAE_SETTING_SLOWDOWN),
		.stall_permille = dae_setting(settings, DAE_SETTING_STALL),
		.bound_is_set = settings->values[DAE_SETTING_SLOWDOWN] != DAE_UNSET,
		.in_team = team > 1,
		.strict = dae_setting(settings, DAE_SETTING_STRICT),
		.enabled = dae_setting(settings, DAE_SETTING_ENABLED) && dae_is_enabled(),
	};
	task->steering->limits_version = dae_domains_limits_version();
	mark_pins(task);
	dae_affinity_user_mask(task, allowed);
	cpumask_and(allowed, allowed, cpu_active_mask);
	conditions->outnumbers = !dae_bpf_is_placing() && team > cpumask_weight(big_cpus) &&
				 cpumask_intersects(allowed, big_cpus) &&
				 !cpumask_subset(allowed, big_cpus);
	/* Its CPUs are all going down, or have only just come up. */
	if (!find_tops(allowed, conditions->top)) {
		find_tops(cpu_possible_mask, conditions->top);
		conditions->enabled = false;
	}
}

static u32 claim_for(int level)
{
	const struct dae_machine *machine = &dae_platform.machine;

	if (level == machine->classes[dae_level_class(machine, level)].last)
		return DAE_CLAIM_TOP;
	return machine->levels[level].khz;
}

/* Copies the pin's CPUs, if any, to the placement. Returns its claim. */
static u32 read_pin(struct dae_task *task, u32 region)
{
	struct cpumask *wanted = &task->steering->placement.wanted;
	const struct dae_pin *pin;

	guard(spinlock)(&task->client->advice_lock);
	pin = dae_client_region(task->client, region)->pin;
	cpumask_copy(wanted, cpu_possible_mask);
	if (pin && pin->has_cpus)
		cpumask_and(wanted, wanted, &pin->cpus);
	return max_t(u32, pin ? pin->khz : 0, DAE_CPU_NEIGHBOUR);
}

/* Returns false if the thread has to run on another class for now. */
static bool carry_out(struct dae_task *task, struct dae_tally *tally,
		      const struct dae_decision *decision)
{
	const struct dae_machine *machine = &dae_platform.machine;
	struct dae_placement *placement = &task->steering->placement;
	struct dae_region_facts *facts = &tally->facts;
	bool managed = decision->level != DAE_NO_LEVEL;
	bool pinned = decision->reason == DAE_REASON_PINNED;
	u32 claim = pinned ? read_pin(task, tally->region) : DAE_CPU_NEIGHBOUR;

	facts->reason = decision->reason;
	facts->class_id = managed ? dae_level_class(machine, decision->level) : -1;
	facts->khz = managed ? machine->levels[decision->level].khz :
		     claim == DAE_CPU_NEIGHBOUR ? 0 : claim;
	trace_dae_decision(task->p->pid, tally->region, facts->class_id, facts->khz, facts->reason);

	for (int class_id = 0; class_id < machine->nr_classes; class_id++)
		WRITE_ONCE(task->orders.claim_khz[class_id],
			   managed ? claim_for(decision->fallback[class_id]) : claim);
	WRITE_ONCE(task->orders.may_leave, managed && decision->reason != DAE_REASON_STRICT);
	set_claims(task->steering, managed || claim != DAE_CPU_NEIGHBOUR);

	if (managed)
		return dae_place_on_class(task, placement, facts->class_id,
					  decision->reason == DAE_REASON_STRICT);
	dae_place_on_cpus(task, pinned ? &placement->wanted : cpu_possible_mask);
	return true;
}

/* With the task's lock. */
static void publish_quiet(struct dae_task *task)
{
	struct dae_tally *tally;

	task->orders.some_quiet = false;
	dae_for_each_live_tally(tally, task) {
		const struct dae_learner *learner =
			learner_of(tally->region == DAE_NONE ? task->account.untagged : tally);
		bool quiet = learner && !trace_dae_region_enabled() &&
			     dae_policy_is_quiet(&task->steering->policy, &dae_platform.machine,
						 learner);

		if (tally->region < task->record.nr_slots) {
			WRITE_ONCE(task->record.shared->slots[tally->region].quiet, quiet);
			task->orders.some_quiet |= quiet;
		}
	}
}

static int next_cpu(const struct dae_task *task, const struct dae_decision *decision)
{
	int class_id = dae_level_class(&dae_platform.machine, decision->next_level);
	int cpu = task->steering->placement.last_cpu[class_id];

	if (class_id == dae_level_class(&dae_platform.machine, decision->level))
		return -1;
	return per_cpu(dae_cpu_class, cpu) == class_id ?
	       cpu : cpumask_first(&dae_platform.class_cpus[class_id]);
}

static void publish(struct dae_task *task, const struct dae_decision *decision, bool displaced,
		    u64 now)
{
	s64 review_ns = displaced ? min_t(s64, decision->review_ns, DISPLACED_REVIEW_NS) :
				    decision->review_ns;
	struct dae_orders *orders = &task->orders;

	guard(raw_spinlock_irqsave)(&task->lock);
	if (task->p == current && decision->reason != DAE_REASON_STRICT) {
		struct dae_fresh *fresh;

		/* Time in here is overhead, not part of the region. */
		dae_account_settle(task, now);
		fresh = task->account.tally->fresh;
		while (fresh && fresh->levels)
			fresh->ns[dae_levels_pop(&fresh->levels)] = 0;
		task->absence.slept_ns = 0;
		task->absence.delayed_ns = 0;
	}
	orders->review_at_ns = review_ns == DAE_NEVER ? DAE_NEVER :
			       task->account.running_ns + review_ns;
	orders->urgent_at_ns = decision->urgent ? now + review_ns : DAE_NEVER;
	orders->displaced = displaced && dae_level_class(&dae_platform.machine, decision->level) >
					 per_cpu(dae_cpu_class, task_cpu(task->p));
	orders->next_at_ns = DAE_NEVER;
	if (decision->next_level != DAE_NO_LEVEL && !displaced) {
		orders->next_at_ns = task->account.running_ns + decision->next_in_ns;
		orders->next_khz = claim_for(decision->next_level);
		orders->next_cpu = next_cpu(task, decision);
	}
	publish_quiet(task);
}

static bool is_strict(const struct dae_task *task)
{
	return task->steering && task->steering->conditions.strict;
}

int dae_steer(struct dae_task *task, enum dae_occasion occasion, u64 began_ns)
{
	struct dae_moment moment = {
		.level = level_now(task), .now_ns = began_ns, .entered = occasion != DAE_CONTINUES,
	};
	struct dae_machine *machine = &dae_platform.machine;
	int from = task_cpu(task->p), error;
	const struct dae_decision *decision;
	struct dae_steering *steering;
	struct dae_tally *tally;
	bool displaced, moved;
	u64 now, ns;

	scoped_guard(raw_spinlock_irqsave, &task->lock) {
		if (is_strict(task))
			dae_account_settle(task, began_ns);
		if (moment.entered)
			task->account.instance_at_ns = task->account.running_ns;
		tally = task->account.tally;
		moment.instance_ns = instance_ns(task);
		moment.burst_ns = task->account.running_ns - task->absence.woke_at_ns;
	}
	if (!tally->fresh) {
		if (!task->steering && tally->facts.phase == DAE_NONE)
			return 0;
		error = dae_steer_start(task) ?: dae_observe_follow(task, tally);
		if (error)
			return error;
		occasion = max(occasion, DAE_ENTERED);
	}
	if (moment.entered)
		trace_dae_region(task->p->pid, tally->region, tally->facts.phase,
				 tally->facts.name);

	steering = task->steering;
	if (occasion != DAE_TAGGED || steering->limits_version != dae_domains_limits_version() ||
	    steering->policy.has_replanned || !dae_affinity_can_hold() ||
	    test_bit(DAE_TASK_QUEUED, &task->flags))
		find_conditions(task);
	moment.learner = learner_of(tally);
	decision = dae_policy_decide(&steering->policy, machine, &steering->conditions, &moment);

	displaced = !carry_out(task, tally, decision);
	moved = per_cpu(dae_cpu_class, from) != per_cpu(dae_cpu_class, task_cpu(task->p));
	now = dae_now_ns();
	publish(task, decision, displaced, now);
	/* After a move, the context switch has made the claim: only a timer could be missing. */
	if (!moved || task->p != current || decision->reason != DAE_REASON_STRICT ||
	    !dae_counter_is_usable())
		dae_cpu_refresh(task);

	ns = (decision->reason == DAE_REASON_STRICT ? now : dae_now_ns()) - began_ns + SYSCALL_NS;
	if (moved) {
		task->moves++;
		trace_dae_move(task->p->pid, from, task_cpu(task->p), ns);
	}
	if (occasion == DAE_TAGGED && !steering->policy.has_replanned && !is_strict(task))
		dae_measure_cost(moved ? &machine->move_ns : &machine->sync_ns,
				 moved ? &dae_platform.least_move_ns : &dae_platform.least_sync_ns,
				 ns);
	/* A long wait in here was for a CPU, and would have come without dae too. */
	ns = task->p == current ? min_t(u64, ns, MAX_DELAY_NS) : moved * machine->move_ns;
	dae_policy_delayed(&steering->policy, ns, moved);
	return 0;
}

struct dae_tally *dae_steer_tally(struct dae_task *task, u32 id)
{
	const struct dae_region *region = dae_client_region(task->client, id);

	return region ? dae_account_tally(task, id, region->name, region->phase) : ERR_PTR(-EINVAL);
}

int dae_steer_sync(struct dae_task *task, u32 region)
{
	u64 began_ns = dae_now_ns();
	struct dae_tally *tally = region < task->record.nr_slots ? dae_steer_tally(task, region) :
								   ERR_PTR(-EINVAL);

	if (IS_ERR(tally))
		return PTR_ERR(tally);
	if (!tally->live)
		dae_account_revive(task, tally);
	WRITE_ONCE(task->record.shared->slots[region].phase, tally->facts.phase);
	task->syncs++;
	/* Strict mode learns nothing, and its counts can wait until they are asked for. */
	if (!is_strict(task))
		dae_observe(task);
	return dae_steer(task, DAE_TAGGED, began_ns);
}
