/* SPDX-License-Identifier: GPL-2.0-only */
/* How much kernel memory each user holds through dae. Most boards set no cgroup limit. */
#ifndef DAE_QUOTA_H
#define DAE_QUOTA_H

#include <linux/cleanup.h>
#include <linux/sched.h>
#include <linux/uidgid.h>

/**
 * struct dae_loan - what one object has taken from a user's quota. Its owner's lock guards it.
 * @user: who pays.
 * @bytes: how much. It only grows, until all is repaid.
 */
struct dae_loan {
	kuid_t user;
	size_t bytes;
};

/* An empty loan to the user that @p works for. */
struct dae_loan dae_loan_to(struct task_struct *p);
/* Whether the quota has room just now. */
bool dae_may_borrow(const struct dae_loan *loan, size_t bytes);
/* Returns -EDQUOT or -ENOMEM, and then takes nothing. */
int dae_borrow(struct dae_loan *loan, size_t bytes);
/* Zeroed memory on @loan, for kvfree(), or an ERR_PTR. It may sleep. */
void *dae_borrow_memory(struct dae_loan *loan, size_t bytes);
/* Passes @loan to the user that @p now works for. Fails as dae_borrow() does. */
int dae_loan_pass(struct dae_loan *loan, struct task_struct *p);
/* From any context but a hard interrupt. */
void dae_repay(struct dae_loan *loan);

DEFINE_CLASS(dae_loan, struct dae_loan, dae_repay(&_T), dae_loan_to(p), struct task_struct *p)

#endif /* DAE_QUOTA_H */
