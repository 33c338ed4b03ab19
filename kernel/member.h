/* SPDX-License-Identifier: GPL-2.0-only */
/* The inside of a scope, for scope.c and member.c. */
#ifndef DAE_MEMBER_H
#define DAE_MEMBER_H

#include "scope.h"

/**
 * struct dae_scope - an open scope
 * @node: in all_scopes. Under dae_mutex.
 * @wide_node: in wide_scopes, if any thread may turn out to belong. Under dae_registry_lock.
 * @type: what @pid or @cgroup means.
 * @pid: the target, if it is a thread or a process,
 * @cgroup: or this.
 * @cred: the opener's.
 * @ns: the opener's.
 * @sees_all: the opener may measure other users' tasks,
 * @steers_all: and change their settings.
 * @foreign: the target is another user's.
 * @opened_ns: the clock then.
 * @members: under dae_registry_lock, and see dae_mutex.
 * @closing: it takes no more members. Under dae_registry_lock,
 * @settings: as are these,
 * @lost: the number of forks that there was no memory for,
 * @frames: and these.
 * @ledger: the sums of joins and departures. Under dae_mutex, as are the rest.
 * @gone: members that left, with their figures.
 * @nr_gone: how many.
 * @older: the sum of those that there was no room for.
 */
struct dae_scope {
	struct list_head node;
	struct list_head wide_node;
	enum dae_scope_type type;
	struct pid *pid;
	struct cgroup *cgroup;
	const struct cred *cred;
	struct pid_namespace *ns;
	bool sees_all;
	bool steers_all;
	bool foreign;
	u64 opened_ns;

	struct list_head members;
	bool closing;
	struct dae_settings settings;
	u32 lost;
	struct dae_frames frames;

	struct dae_ledger *ledger;
	struct list_head gone;
	unsigned int nr_gone;
	struct dae_task_stats older;
};

/*
 * @stats has the IDs, which a reaped thread loses, and minus the figures at joining.
 * @loan is the opener's, for a thread that may stay here long after it has exited.
 */
struct dae_member {
	struct list_head in_scope;
	struct list_head in_task;
	struct dae_scope *scope;
	struct dae_task *task;
	bool steered;
	struct dae_loan loan;
	struct dae_task_stats stats;
};

#define for_each_member(member, scope) \
	list_for_each_entry_rcu(member, &(scope)->members, in_scope, lockdep_is_held(&dae_mutex))

static inline bool dae_scopes_share_user(const struct dae_scope *a, const struct dae_scope *b)
{
	return uid_eq(a->ledger->loan.user, b->ledger->loan.user);
}

static inline bool is_wide(enum dae_scope_type type)
{
	return type == DAE_SCOPE_CGROUP || type == DAE_SCOPE_SYSTEM;
}

bool dae_scope_owns(const struct dae_scope *scope, struct task_struct *p);
bool dae_scope_may_have(const struct dae_scope *scope, struct task_struct *p);

/* With dae_mutex: at opening, after a move between cgroups, and at closing. */
int dae_members_admit(struct dae_scope *scope);
void dae_members_rescan(struct dae_scope *scope);
void dae_members_dismiss(struct dae_scope *scope);

#endif /* DAE_MEMBER_H */
