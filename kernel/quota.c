// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cred.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>
#include <linux/xarray.h>

#include "quota.h"

static unsigned int user_memory_kb;
module_param(user_memory_kb, uint, 0644);
MODULE_PARM_DESC(user_memory_kb,
		 "Kernel memory that each user but root may hold (default: 0, an eighth of RAM)");

/* Bytes by user. Those who owe nothing have no entry. */
static DEFINE_XARRAY_FLAGS(debts, XA_FLAGS_LOCK_BH);

struct dae_loan dae_loan_to(struct task_struct *p)
{
	const struct user_namespace *ns;
	kuid_t user;

	guard(rcu)();
	user = __task_cred(p)->uid;
	/* A container's range of IDs must not multiply its owner's quota. */
	for (ns = __task_cred(p)->user_ns; ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			user = ns->owner;
	return (struct dae_loan){ .user = user };
}

static unsigned long limit_bytes(void)
{
	unsigned long low_pages = totalram_pages() - totalhigh_pages();
	u64 kb = READ_ONCE(user_memory_kb) ?: (low_pages / 8) << (PAGE_SHIFT - 10);

	return min_t(u64, kb << 10, LONG_MAX);
}

bool dae_may_borrow(const struct dae_loan *loan, size_t bytes)
{
	return uid_eq(loan->user, GLOBAL_ROOT_UID) ||
	       xa_to_value(xa_load(&debts, __kuid_val(loan->user))) + bytes <= limit_bytes();
}

static int change_debt(kuid_t user, long bytes)
{
	unsigned long debt;
	int error = -EDQUOT;

	if (uid_eq(user, GLOBAL_ROOT_UID) || !bytes)
		return 0;
	xa_lock_bh(&debts);
	debt = xa_to_value(xa_load(&debts, __kuid_val(user))) + bytes;
	/* Only a user's first loan allocates. */
	if (bytes < 0 || debt <= limit_bytes())
		error = xa_err(__xa_store(&debts, __kuid_val(user), debt ? xa_mk_value(debt) : NULL,
					  GFP_ATOMIC | __GFP_NOWARN));
	xa_unlock_bh(&debts);
	return error;
}

int dae_borrow(struct dae_loan *loan, size_t bytes)
{
	int error = change_debt(loan->user, bytes);

	if (!error)
		loan->bytes += bytes;
	return error;
}

void *dae_borrow_memory(struct dae_loan *loan, size_t bytes)
{
	size_t real_bytes = kmalloc_size_roundup(bytes);
	int error = dae_borrow(loan, real_bytes);
	void *memory;

	if (error)
		return ERR_PTR(error);
	memory = kvzalloc(bytes, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (memory)
		return memory;
	change_debt(loan->user, -real_bytes);
	loan->bytes -= real_bytes;
	return ERR_PTR(-ENOMEM);
}

int dae_loan_pass(struct dae_loan *loan, struct task_struct *p)
{
	struct dae_loan passed = dae_loan_to(p);
	int error;

	if (uid_eq(passed.user, loan->user))
		return 0;
	error = dae_borrow(&passed, loan->bytes);
	if (!error) {
		dae_repay(loan);
		*loan = passed;
	}
	return error;
}

void dae_repay(struct dae_loan *loan)
{
	change_debt(loan->user, -loan->bytes);
	loan->bytes = 0;
}
