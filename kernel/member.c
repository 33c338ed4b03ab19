// SPDX-License-Identifier: GPL-2.0-only
/* Which threads are in which scopes, and who may put them there. */
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "compat.h"
#include "cpu.h"
#include "member.h"
#include "steer.h"

static LIST_HEAD(wide_scopes);
static unsigned int nr_gone;	/* of all scopes; under dae_mutex */

static bool has_no_more_capabilities(const struct cred *cred, const struct cred *own)
{
	if (cred->user_ns == own->user_ns)
		return cap_issubset(cred->cap_permitted, own->cap_permitted);
	/* The opener has them all in a namespace that it owns, and below. */
	for (const struct user_namespace *ns = cred->user_ns; ns; ns = ns->parent)
		if (ns->parent == own->user_ns)
			return uid_eq(ns->owner, own->euid);
	return false;
}

/* The same user and group throughout, and no capability that the opener lacks. */
bool dae_scope_owns(const struct dae_scope *scope, struct task_struct *p)
{
	const struct cred *own = scope->cred, *cred;

	guard(rcu)();
	cred = __task_cred(p);
	if (cred == own)
		return true;
	return uid_eq(own->euid, cred->uid) && uid_eq(own->euid, cred->euid) &&
	       uid_eq(own->euid, cred->suid) && gid_eq(own->egid, cred->gid) &&
	       gid_eq(own->egid, cred->egid) && gid_eq(own->egid, cred->sgid) &&
	       has_no_more_capabilities(cred, own);
}

bool dae_scope_may_have(const struct dae_scope *scope, struct task_struct *p)
{
	guard(rcu)();
	if (scope->cgroup && !task_under_cgroup_hierarchy(p, scope->cgroup))
		return false;
	return task_pid_nr_ns(p, scope->ns) && (scope->sees_all || dae_scope_owns(scope, p));
}

static struct dae_member *find_member(const struct dae_scope *scope, struct dae_task *task,
				  int *of_same_user)
{
	struct dae_member *member;

	list_for_each_entry(member, &task->members, in_task) {
		if (member->scope == scope)
			return member;
		*of_same_user += dae_scopes_share_user(member->scope, scope);
	}
	return NULL;
}

static size_t member_bytes(void)
{
	return sizeof(struct dae_member) + sizeof(struct dae_task) + dae_tally_size() +
	       sizeof(struct task_struct);
}

/* With dae_registry_lock. Takes @member if it returns zero. */
static int link_member(struct dae_scope *scope, struct dae_task *task, struct dae_member *member)
{
	int of_same_user = 0, error;

	if (task->removed || find_member(scope, task, &of_same_user))
		return -EEXIST;
	if (of_same_user >= DAE_MAX_TASK_SCOPES)
		return -EMLINK;
	member->loan.user = scope->ledger->loan.user;
	error = dae_borrow(&member->loan, member_bytes());
	if (error)
		return error;
	member->scope = scope;
	member->task = task;
	member->steered = scope->steers_all || dae_scope_owns(scope, task->p);
	member->stats.tid = task_pid_nr_ns(task->p, scope->ns);
	member->stats.pid = task_tgid_nr_ns(task->p, scope->ns);
	list_add_tail_rcu(&member->in_scope, &scope->members);
	list_add(&member->in_task, &task->members);
	return 0;
}

static bool has_settings(const struct dae_scope *scope)
{
	return memchr_inv(&scope->settings, 0xff, sizeof(scope->settings));
}

static int join(struct dae_scope *scope, struct task_struct *p)
{
	struct dae_member *member __free(kfree) = kzalloc(sizeof(*member), GFP_KERNEL_ACCOUNT);
	struct dae_task *task = member ? dae_task_ensure(p, GFP_KERNEL) : ERR_PTR(-ENOMEM);
	struct dae_task_stats *stats;
	int error;

	if (IS_ERR(task))
		return PTR_ERR(task) == -ESRCH ? 0 : PTR_ERR(task);
	spin_lock(&dae_registry_lock);
	error = link_member(scope, task, member);
	spin_unlock(&dae_registry_lock);
	if (error) {
		dae_task_drop_if_unused(task);
		return error == -EEXIST ? 0 : error;
	}

	guard(mutex)(&task->mutex);
	stats = &no_free_ptr(member)->stats;
	dae_ledger_add_task(scope->ledger, task, -1);
	dae_account_sum(task, stats->time_ns, stats->energy_nj);
	for (int phase = 0; phase < DAE_NR_PHASES; phase++) {
		stats->time_ns[phase] = -stats->time_ns[phase];
		stats->energy_nj[phase] = -stats->energy_nj[phase];
	}
	if (has_settings(scope))
		dae_steer_afresh(task);
	return 0;
}

void dae_task_describe(struct dae_task *task, struct pid_namespace *ns,
		       struct dae_task_stats *stats)
{
	struct task_struct *p = task->p;

	stats->tid = task_pid_nr_ns(p, ns) ?: stats->tid;
	stats->pid = task_tgid_nr_ns(p, ns) ?: stats->pid;
	get_task_comm(stats->comm, p);
	stats->flags = p->flags & PF_EXITING ? DAE_TASK_GONE : 0;
	stats->cpu = task_cpu(p);
	stats->phase = dae_steer_phase(task);
	stats->reason = READ_ONCE(task->account.tally)->facts.reason;
	dae_account_sum(task, stats->time_ns, stats->energy_nj);
	/* The power table may have changed since it joined. */
	for (int phase = 0; phase < DAE_NR_PHASES; phase++)
		stats->energy_nj[phase] = max_t(s64, stats->energy_nj[phase], 0);
}

static void unlink_member(struct dae_member *member)
{
	dae_repay(&member->loan);
	guard(spinlock)(&dae_registry_lock);
	list_del(&member->in_scope);
	list_del(&member->in_task);
}

static void leave(struct dae_member *member)
{
	struct dae_scope *scope = member->scope;
	struct dae_task_stats *stats = &member->stats;

	unlink_member(member);
	mutex_lock(&member->task->mutex);
	dae_ledger_add_task(scope->ledger, member->task, 1);
	dae_task_describe(member->task, scope->ns, stats);
	dae_steer_afresh(member->task);
	mutex_unlock(&member->task->mutex);
	stats->flags = DAE_TASK_GONE;
	if (scope->nr_gone < DAE_MAX_GONE_TASKS &&
	    (nr_gone < DAE_MAX_ALL_GONE_TASKS || scope->sees_all)) {
		nr_gone++;
		list_add_tail(&member->in_scope, &scope->gone);
		scope->nr_gone++;
		return;
	}
	scope->older.flags = DAE_TASK_GONE;
	for (int phase = 0; phase < DAE_NR_PHASES; phase++) {
		scope->older.time_ns[phase] += stats->time_ns[phase];
		scope->older.energy_nj[phase] += stats->energy_nj[phase];
	}
	kfree(member);
}

void dae_scopes_review(struct dae_task *task, bool exited)
{
	struct dae_member *member, *next;

	/* A thread's list grows only at its fork, or under dae_mutex. */
	list_for_each_entry_safe(member, next, &task->members, in_task) {
		struct dae_scope *scope = member->scope;

		if (exited || !dae_scope_may_have(scope, task->p))
			leave(member);
		else
			WRITE_ONCE(member->steered,
				   scope->steers_all || dae_scope_owns(scope, task->p));
	}
}

static bool is_new_candidate(const struct dae_scope *scope, struct task_struct *p)
{
	struct dae_task *task = dae_task_find(p);
	int unused = 0;

	if ((p->flags & PF_EXITING) || !dae_scope_may_have(scope, p))
		return false;
	guard(spinlock)(&dae_registry_lock);
	return !task || !find_member(scope, task, &unused);
}

/* Takes references to the threads that belong but are no members, and returns their number. */
static int find_candidates(const struct dae_scope *scope, struct task_struct **found, int room)
{
	struct task_struct *leader, *p;
	int count = 0;

	guard(rcu)();
	leader = scope->pid ? pid_task(scope->pid, PIDTYPE_PID) : &init_task;
	if (scope->type == DAE_SCOPE_THREAD) {
		if (leader && is_new_candidate(scope, leader))
			found[count++] = get_task_struct(leader);
		return count;
	}
	while (leader && (scope->pid || (leader = next_task(leader)) != &init_task)) {
		for_each_thread(leader, p)
			if (count < room && is_new_candidate(scope, p))
				found[count++] = get_task_struct(p);
		if (scope->pid)
			break;
	}
	return count;
}

/* Goes round again for threads that were created before their parent had joined. */
static int gather(struct dae_scope *scope)
{
	int room = 64, count, error = 0;

	for (int round = 0; round < 16 && !error; round++) {
		struct task_struct **found __free(kvfree) =
			kvmalloc_array(room, sizeof(*found), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);

		if (!found)
			return -ENOMEM;
		count = find_candidates(scope, found, room);
		if (!count)
			break;
		for (int i = 0; i < count; i++) {
			error = error ?: join(scope, found[i]);
			put_task_struct(found[i]);
			cond_resched();
		}
		if (count == room)
			room *= 8;
	}
	dae_cpus_refresh();
	return error;
}

static bool has_room(struct dae_scope *scope, struct dae_task *unused)
{
	return dae_may_borrow(&scope->ledger->loan, member_bytes());
}

/* Returns true if the task needs steering. */
static bool inherit(struct dae_scope *scope, struct dae_task *task)
{
	struct dae_member *member = IS_ERR(task) ? NULL :
				kzalloc(sizeof(*member), GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN);
	int error = member ? link_member(scope, task, member) : -ENOMEM;

	if (error) {
		kfree(member);
		scope->lost += error != -EEXIST;
	}
	return !error && has_settings(scope);
}

static bool passes_on(const struct dae_scope *scope, struct task_struct *child)
{
	if (scope->type == DAE_SCOPE_THREAD ||
	    (scope->type == DAE_SCOPE_PROCESS && !same_thread_group(current, child)))
		return false;
	return dae_scope_may_have(scope, child);
}

/* Visits the scopes that @child belongs in. Returns true if any visit does. */
static bool pass_on(struct dae_task *parent, struct task_struct *child, struct dae_task *task,
		    bool (*visit)(struct dae_scope *scope, struct dae_task *task))
{
	struct dae_scope *scope;
	struct dae_member *member;
	bool any = false;

	guard(spinlock)(&dae_registry_lock);
	list_for_each_entry(scope, &wide_scopes, wide_node)
		if (passes_on(scope, child))
			any |= visit(scope, task);
	if (parent)
		list_for_each_entry_reverse(member, &parent->members, in_task)
			if (!is_wide(member->scope->type) && !member->scope->closing &&
			    passes_on(member->scope, child))
				any |= visit(member->scope, task);
	return any;
}

void dae_scopes_forked(struct dae_task *parent, struct task_struct *child)
{
	struct dae_task *task = ERR_PTR(-EDQUOT);
	bool more;

	if (!parent && list_empty(&wide_scopes))
		return;
	if (pass_on(parent, child, NULL, has_room))
		task = dae_task_ensure(child, GFP_ATOMIC);
	more = pass_on(parent, child, task, inherit);
	if (IS_ERR(task))
		return;
	/* If no scope took it after all, this has it dropped again. */
	if (list_empty(&task->members))
		set_bit(DAE_TASK_EXECED, &task->flags);
	if (more || list_empty(&task->members))
		dae_task_kick(task);
}

void dae_scopes_fill_settings(struct dae_task *task, struct dae_settings *settings)
{
	struct dae_member *member;

	guard(spinlock)(&dae_registry_lock);
	list_for_each_entry(member, &task->members, in_task)
		for (int i = 0; i < DAE_NR_SETTINGS && READ_ONCE(member->steered); i++)
			if (settings->values[i] == DAE_UNSET)
				settings->values[i] = member->scope->settings.values[i];
}

int dae_members_admit(struct dae_scope *scope)
{
	spin_lock(&dae_registry_lock);
	if (is_wide(scope->type))
		list_add_tail(&scope->wide_node, &wide_scopes);
	spin_unlock(&dae_registry_lock);
	return gather(scope);
}

void dae_members_rescan(struct dae_scope *scope)
{
	struct dae_member *member, *next;

	list_for_each_entry_safe(member, next, &scope->members, in_scope) {
		struct dae_task *task = member->task;

		if (!(task->p->flags & PF_EXITING) && !dae_scope_may_have(scope, task->p)) {
			leave(member);
			dae_task_drop_if_unused(task);
		}
	}
	if (gather(scope)) {
		guard(spinlock)(&dae_registry_lock);
		scope->lost++;
	}
}

void dae_members_dismiss(struct dae_scope *scope)
{
	struct dae_member *member, *next;

	spin_lock(&dae_registry_lock);
	scope->closing = true;
	list_del_init(&scope->wide_node);
	spin_unlock(&dae_registry_lock);
	list_for_each_entry_safe(member, next, &scope->members, in_scope) {
		struct dae_task *task = member->task;
		bool in_frame = scope->frames.deadline_ns && member->steered;

		unlink_member(member);
		kfree(member);
		mutex_lock(&task->mutex);
		if (in_frame)
			dae_steer_frame_end(task);
		dae_steer_afresh(task);
		mutex_unlock(&task->mutex);
		dae_task_drop_if_unused(task);
		cond_resched();
	}
	list_for_each_entry_safe(member, next, &scope->gone, in_scope)
		kfree(member);
	nr_gone -= scope->nr_gone;
}
