/* SPDX-License-Identifier: GPL-2.0-only */
/* Every test of the kernel's version, configuration or architecture is here. */
#ifndef DAE_COMPAT_H
#define DAE_COMPAT_H

#include <linux/cgroup.h>
#include <linux/cpu.h>
#include <linux/cpufreq.h>
#include <linux/energy_model.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/sched/topology.h>
#include <linux/slab.h>
#include <linux/version.h>
#include <linux/workqueue.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "dae needs Linux 6.1 or later"
#elif !defined(scoped_guard)
#error "dae needs a later stable release of this kernel, one with <linux/cleanup.h>"
#endif

#ifdef CONFIG_PREEMPT_RT
#error "dae allocates in its fork hook, which PREEMPT_RT does not allow"
#endif

/* Stable kernels gain helpers at any time, so these are macros: they hide one that is there. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
DEFINE_FREE(dae_kvfree, void *, if (!IS_ERR_OR_NULL(_T)) kvfree(_T))
#define __free_kvfree				__free_dae_kvfree

DEFINE_LOCK_GUARD_0(dae_cpus, cpus_read_lock(), cpus_read_unlock())
#define class_cpus_read_lock_t			class_dae_cpus_t
#define class_cpus_read_lock_constructor	class_dae_cpus_constructor
#define class_cpus_read_lock_destructor		class_dae_cpus_destructor

#define kmemdup_array(from, count, size, gfp)	kmemdup(from, size_mul(count, size), gfp)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 9, 0)
#define em_perf_state_from_pd(domain)		((domain)->table)
#endif

/* The work can only be taken back once it is queued. If it has started, it runs to no effect. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 10, 0)
#define disable_work(work)			((void)(work))
#define enable_work(work)			cancel_work(work)
#endif

/* For a file that includes btf_ids.h first. Without these there is no sched_ext to call it. */
#ifdef _LINUX_BTF_IDS_H
#ifndef __bpf_kfunc
#define __bpf_kfunc
#endif
#ifndef __bpf_kfunc_start_defs
#define __bpf_kfunc_start_defs()		static_assert(true)
#define __bpf_kfunc_end_defs()			static_assert(true)
#endif
#ifndef BTF_KFUNCS_START
#define BTF_KFUNCS_START			BTF_SET8_START
#define BTF_KFUNCS_END				BTF_SET8_END
#endif
#ifndef KF_RCU
#define KF_RCU					0
#endif
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 14, 0)
#define kthread_run_worker kthread_create_worker
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 18, 0)
#define dae_clone_flags unsigned long
#else
#define dae_clone_flags u64
#endif

/* The counter that libdae reads too. Its rate is zero where user space has none. */
#if defined(CONFIG_ARM64)
#include <asm/arch_timer.h>
#define dae_counter_read()	__arch_counter_get_cntvct_stable()
#define dae_counter_khz()	(arch_timer_get_cntfrq() / 1000)
#elif defined(CONFIG_X86)
#include <asm/tsc.h>
#define dae_counter_read()	rdtsc()
#define dae_counter_khz()	(boot_cpu_has(X86_FEATURE_NONSTOP_TSC) && !check_tsc_unstable() ? \
				 tsc_khz : 0)
#else
#define dae_counter_read()	0ULL
#define dae_counter_khz()	0
#endif

/* In any unit. x86 does not export capacities, so its top frequency has to do. */
static inline unsigned long dae_raw_capacity(int cpu, u32 top_khz)
{
#ifdef CONFIG_X86
	return top_khz ?: 1;
#else
	return arch_scale_cpu_capacity(cpu);
#endif
}

/* The energy model's states for @cpu, under RCU, or NULL. */
static inline const struct em_perf_state *dae_em_states(int cpu, int *count, bool *in_watts)
{
#ifdef CONFIG_ENERGY_MODEL
	struct em_perf_domain *domain = em_cpu_get(cpu);

	if (domain) {
		*count = domain->nr_perf_states;
		*in_watts = (domain->flags & EM_PERF_DOMAIN_MICROWATTS) &&
			    !em_is_artificial(domain);
		return em_perf_state_from_pd(domain);
	}
#endif
	return NULL;
}

#if defined(CONFIG_SCHED_CLASS_EXT) && defined(CONFIG_DEBUG_INFO_BTF_MODULES)
/* A module that was built without the kernel's vmlinux at hand has no BTF. */
#define DAE_HAS_KFUNCS (THIS_MODULE->btf_data_size != 0)

static inline void dae_end_slice(struct task_struct *p)
{
	WRITE_ONCE(p->scx.slice, 0);
}
#else
#define DAE_HAS_KFUNCS 0

static inline void dae_end_slice(struct task_struct *p)
{
}
#endif

/* Under RCU. */
static inline bool dae_same_cpuset(struct task_struct *a, struct task_struct *b)
{
#ifdef CONFIG_CPUSETS
	return task_css(a, cpuset_cgrp_id) == task_css(b, cpuset_cgrp_id);
#else
	return true;
#endif
}

/* Whether it is in one below the top. */
static inline bool dae_has_cpuset(struct task_struct *p)
{
#ifdef CONFIG_CPUSETS
	guard(rcu)();
	return task_css(p, cpuset_cgrp_id)->parent;
#else
	return false;
#endif
}

#ifndef CONFIG_CGROUPS
static inline struct cgroup *cgroup_get_from_fd(int fd)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static inline void cgroup_put(struct cgroup *cgroup)
{
}
#endif

/* Argument @n, of the first two, at a kprobe on a function's entry. */
static inline unsigned long dae_probed_argument(struct pt_regs *regs, unsigned int n)
{
#if defined(CONFIG_HAVE_FUNCTION_ARG_ACCESS_API)
	return regs_get_kernel_argument(regs, n);
#elif defined(CONFIG_ARM)
	return regs->uregs[n];
#else
#error "no way to read a probed function's arguments"
#endif
}

/* What __set_cpus_allowed_ptr_locked() is asked for. From 6.2, its second argument starts so. */
struct dae_mask_change {
	struct cpumask *mask;
	struct cpumask *user_mask;	/* from sched_setaffinity(), for the kernel to remember */
};

static inline struct dae_mask_change dae_probed_mask_change(struct pt_regs *regs)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
	return (struct dae_mask_change){ (struct cpumask *)dae_probed_argument(regs, 1) };
#else
	return *(struct dae_mask_change *)dae_probed_argument(regs, 1);
#endif
}

#endif /* DAE_COMPAT_H */
