/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The little of the kernel that the scheduler uses, and every difference between
 * kernel versions. libbpf fits offsets and enum values to the running kernel.
 */
#ifndef DAE_BPF_COMPAT_H
#define DAE_BPF_COMPAT_H

#include <stdbool.h>

#include <linux/bpf.h>
#include <linux/errno.h>
#include <linux/sched.h>
#include <linux/types.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>
#include <bpf/libbpf_version.h>

typedef __s32 s32;
typedef __s64 s64;
typedef __u32 u32;
typedef __u64 u64;

#define CLOCK_MONOTONIC		1
#define NSEC_PER_USEC		1000ULL
#define NSEC_PER_MSEC		1000000ULL
#define PF_KTHREAD		0x00200000
#define RUNTIME_INF		(~0ULL)

/* libbpf 1.1 gives __kptr an older meaning. */
#define OWNED_POINTER(type)	typeof(type __attribute__((btf_type_tag("kptr"))) *)
#define __relocated		__attribute__((preserve_access_index))

#define min(a, b)	({ typeof(a) a_ = (a), b_ = (b); a_ < b_ ? a_ : b_; })
#define max(a, b)	({ typeof(a) c_ = (a), d_ = (b); c_ > d_ ? c_ : d_; })

struct cpumask {
	unsigned long bits[1];
} __relocated;

struct bpf_cpumask {
	struct cpumask cpumask;
} __relocated;

struct sched_avg {
	unsigned long util_avg;
} __relocated;

struct sched_entity {
	u64 sum_exec_runtime;
	struct sched_avg avg;
} __relocated;

struct sched_ext_entity {
	u32 flags;
	u32 weight;
	u64 slice;
	u64 dsq_vtime;
} __relocated;

struct cgroup_subsys_state {
	u64 serial_nr;
} __relocated;

struct cfs_bandwidth {
	s64 period;
	u64 quota;
} __relocated;

struct task_group {
	struct cgroup_subsys_state css;
	struct task_group *parent;
	struct cfs_bandwidth cfs_bandwidth;
} __relocated;

struct task_struct {
	unsigned int flags;
	struct sched_entity se;
	struct sched_ext_entity scx;
	struct task_group *sched_task_group;
	int pid;
	unsigned int policy;
	int nr_cpus_allowed;
	/* Not cpus_ptr: the verifier searches all of BTF thrice at each load of a pointer here. */
	struct cpumask cpus_mask;
	unsigned short migration_disabled;
} __relocated;

struct rt_rq {
	int rt_queued;
} __relocated;

struct dl_rq {
	unsigned int dl_nr_running;
} __relocated;

struct rq {
	struct rt_rq rt;
	struct dl_rq dl;
} __relocated;

struct scx_init_task_args {
	bool fork;
} __relocated;

enum scx_exit_kind { SCX_EXIT_UNREG };

struct scx_exit_info {
	enum scx_exit_kind kind;
	s64 exit_code;
	const char *reason;
	char *msg;
} __relocated;

struct bpf_iter_scx_dsq {
	u64 opaque[6];
};

enum scx_dsq_id_flags { SCX_DSQ_LOCAL = 1ULL << 63, SCX_DSQ_LOCAL_ON };
enum scx_enq_flags { SCX_ENQ_WAKEUP, SCX_ENQ_PREEMPT = 1ULL << 32, SCX_ENQ_LAST };
enum scx_wake_flags { SCX_WAKE_SYNC };
enum scx_kick_flags { SCX_KICK_PREEMPT };
enum scx_ent_flags { SCX_TASK_QUEUED };

#define DSQ_LOCAL	bpf_core_enum_value(enum scx_dsq_id_flags, SCX_DSQ_LOCAL)
#define DSQ_LOCAL_ON	bpf_core_enum_value(enum scx_dsq_id_flags, SCX_DSQ_LOCAL_ON)
#define ENQ_WAKEUP	bpf_core_enum_value(enum scx_enq_flags, SCX_ENQ_WAKEUP)
#define ENQ_PREEMPT	bpf_core_enum_value(enum scx_enq_flags, SCX_ENQ_PREEMPT)
#define ENQ_LAST	bpf_core_enum_value(enum scx_enq_flags, SCX_ENQ_LAST)
#define WAKE_SYNC	bpf_core_enum_value(enum scx_wake_flags, SCX_WAKE_SYNC)
#define KICK_PREEMPT	bpf_core_enum_value(enum scx_kick_flags, SCX_KICK_PREEMPT)
#define EXIT_CODE_RESTART (1ULL << 48)	/* part of sched_ext's interface to loaders */
#define EXIT_UNREG	bpf_core_enum_value(enum scx_exit_kind, SCX_EXIT_UNREG)
#define TASK_QUEUED	bpf_core_enum_value(enum scx_ent_flags, SCX_TASK_QUEUED)

/* These initialise data, which cannot be relocated. */
#define SCX_OPS_ENQ_LAST	(1ULL << 1)
#define SCX_OPS_ENQ_EXITING	(1ULL << 2)

/* libbpf matches the members by name. */
struct sched_ext_ops {
	s32 (*select_cpu)(struct task_struct *p, s32 prev_cpu, u64 wake_flags);
	void (*enqueue)(struct task_struct *p, u64 enq_flags);
	void (*dispatch)(s32 cpu, struct task_struct *prev);
	void (*tick)(struct task_struct *p);
	void (*running)(struct task_struct *p);
	void (*stopping)(struct task_struct *p, bool runnable);
	s32 (*init_task)(struct task_struct *p, struct scx_init_task_args *args);
	void (*enable)(struct task_struct *p);
	void (*disable)(struct task_struct *p);
	void (*cpu_online)(s32 cpu);
	void (*cpu_offline)(s32 cpu);
	s32 (*init)(void);
	void (*exit)(struct scx_exit_info *info);
	u64 flags;
	char name[128];
};

struct bpf_cpumask *bpf_cpumask_create(void) __ksym;
void bpf_cpumask_release(struct bpf_cpumask *mask) __ksym;
void bpf_cpumask_set_cpu(u32 cpu, struct bpf_cpumask *mask) __ksym;
void bpf_cpumask_clear_cpu(u32 cpu, struct bpf_cpumask *mask) __ksym;
bool bpf_cpumask_test_and_clear_cpu(u32 cpu, struct bpf_cpumask *mask) __ksym;
bool bpf_cpumask_and(struct bpf_cpumask *to, const struct cpumask *a,
		     const struct cpumask *b) __ksym;
bool bpf_cpumask_test_cpu(u32 cpu, const struct cpumask *mask) __ksym;
bool bpf_cpumask_empty(const struct cpumask *mask) __ksym;
bool bpf_cpumask_intersects(const struct cpumask *a, const struct cpumask *b) __ksym;
bool bpf_cpumask_subset(const struct cpumask *part, const struct cpumask *whole) __ksym;
u32 bpf_cpumask_weight(const struct cpumask *mask) __ksym;
u32 bpf_cpumask_any_and_distribute(const struct cpumask *a, const struct cpumask *b) __ksym;

int bpf_iter_scx_dsq_new(struct bpf_iter_scx_dsq *it, u64 dsq, u64 flags) __ksym;
struct task_struct *bpf_iter_scx_dsq_next(struct bpf_iter_scx_dsq *it) __ksym;
void bpf_iter_scx_dsq_destroy(struct bpf_iter_scx_dsq *it) __ksym;

s32 scx_bpf_create_dsq(u64 dsq, s32 node) __ksym;
void scx_bpf_kick_cpu(s32 cpu, u64 flags) __ksym;
s32 scx_bpf_task_cpu(const struct task_struct *p) __ksym;
s32 scx_bpf_dsq_nr_queued(u64 dsq) __ksym;
void scx_bpf_error_bstr(char *format, u64 *data, u32 size) __ksym;
u32 scx_bpf_nr_cpu_ids(void) __ksym;
u32 scx_bpf_cpuperf_cur(s32 cpu) __ksym;
void scx_bpf_cpuperf_set(s32 cpu, u32 perf) __ksym;
const struct cpumask *scx_bpf_get_possible_cpumask(void) __ksym;
const struct cpumask *scx_bpf_get_online_cpumask(void) __ksym;
void scx_bpf_put_cpumask(const struct cpumask *mask) __ksym;
const struct cpumask *scx_bpf_get_idle_cpumask(void) __ksym;
const struct cpumask *scx_bpf_get_idle_smtmask(void) __ksym;
void scx_bpf_put_idle_cpumask(const struct cpumask *mask) __ksym;
bool scx_bpf_test_and_clear_cpu_idle(s32 cpu) __ksym;
s32 scx_bpf_pick_idle_cpu(const struct cpumask *mask, u64 flags) __ksym;

/* Linux 6.12. */
void scx_bpf_dispatch(struct task_struct *p, u64 dsq, u64 slice, u64 flags) __ksym __weak;
void scx_bpf_dispatch_vtime(struct task_struct *p, u64 dsq, u64 slice, u64 vtime,
			    u64 flags) __ksym __weak;
bool scx_bpf_consume(u64 dsq) __ksym __weak;
bool scx_bpf_dispatch_from_dsq(struct bpf_iter_scx_dsq *it, struct task_struct *p, u64 dsq,
			       u64 flags) __ksym __weak;

/* Linux 6.13 renamed them. */
void scx_bpf_dsq_insert(struct task_struct *p, u64 dsq, u64 slice, u64 flags) __ksym __weak;
void scx_bpf_dsq_insert_vtime(struct task_struct *p, u64 dsq, u64 slice, u64 vtime,
			      u64 flags) __ksym __weak;
bool scx_bpf_dsq_move_to_local(u64 dsq) __ksym __weak;
bool scx_bpf_dsq_move(struct bpf_iter_scx_dsq *it, struct task_struct *p, u64 dsq,
		      u64 flags) __ksym __weak;

/* Linux 6.18 replaced the first with the second. */
struct rq *scx_bpf_cpu_rq(s32 cpu) __ksym __weak;
struct rq *scx_bpf_locked_rq(void) __ksym __weak;

/* Linux 6.19. */
struct scx_bpf_dsq_insert_vtime_args {
	u64 dsq_id;
	u64 slice;
	u64 vtime;
	u64 enq_flags;
};

bool __scx_bpf_dsq_insert_vtime(struct task_struct *p,
				struct scx_bpf_dsq_insert_vtime_args *args) __ksym __weak;
bool scx_bpf_task_set_slice(struct task_struct *p, u64 slice) __ksym __weak;

/*
 * Linux 6.19 and 7.1 added these. From version 1.3 libbpf drops the last ___suffix
 * of a name, and before that it drops none.
 */
#if LIBBPF_MAJOR_VERSION == 1 && LIBBPF_MINOR_VERSION < 3
#define V2(name) name##___v2
#else
#define V2(name) name##___v2___exact
#endif

bool V2(scx_bpf_dsq_insert)(struct task_struct *p, u64 dsq, u64 slice, u64 flags) __ksym __weak;
bool V2(scx_bpf_dsq_move_to_local)(u64 dsq, u64 flags) __ksym __weak;

static __always_inline void dsq_insert(struct task_struct *p, u64 dsq, u64 slice, u64 flags)
{
	if (V2(scx_bpf_dsq_insert))
		V2(scx_bpf_dsq_insert)(p, dsq, slice, flags);
	else if (scx_bpf_dsq_insert)
		scx_bpf_dsq_insert(p, dsq, slice, flags);
	else
		scx_bpf_dispatch(p, dsq, slice, flags);
}

static __always_inline void dsq_insert_sorted(struct task_struct *p, u64 dsq, u64 slice, u64 key)
{
	if (__scx_bpf_dsq_insert_vtime) {
		struct scx_bpf_dsq_insert_vtime_args args = { dsq, slice, key, 0 };

		__scx_bpf_dsq_insert_vtime(p, &args);
	} else if (scx_bpf_dsq_insert_vtime) {
		scx_bpf_dsq_insert_vtime(p, dsq, slice, key, 0);
	} else {
		scx_bpf_dispatch_vtime(p, dsq, slice, key, 0);
	}
}

static __always_inline bool dsq_run_first(u64 dsq)
{
	if (V2(scx_bpf_dsq_move_to_local))
		return V2(scx_bpf_dsq_move_to_local)(dsq, 0);
	if (scx_bpf_dsq_move_to_local)
		return scx_bpf_dsq_move_to_local(dsq);
	return scx_bpf_consume(dsq);
}

static __always_inline bool dsq_run(struct bpf_iter_scx_dsq *it, struct task_struct *p)
{
	if (scx_bpf_dsq_move)
		return scx_bpf_dsq_move(it, p, DSQ_LOCAL, 0);
	return scx_bpf_dispatch_from_dsq(it, p, DSQ_LOCAL, 0);
}

/* The lowest key in a sorted queue, or zero if it is empty. */
static u64 dsq_first_key(u64 dsq)
{
	struct bpf_iter_scx_dsq it;
	struct task_struct *p;
	u64 key;

	bpf_iter_scx_dsq_new(&it, dsq, 0);
	p = bpf_iter_scx_dsq_next(&it);
	key = p ? p->scx.dsq_vtime : 0;
	bpf_iter_scx_dsq_destroy(&it);
	return key;
}

static __always_inline void set_slice(struct task_struct *p, u64 slice_ns)
{
	if (scx_bpf_task_set_slice)
		scx_bpf_task_set_slice(p, slice_ns);
	else
		p->scx.slice = slice_ns;
}

/*
 * Older kernels call ops.dispatch() before they pick a real-time task. Newer ones may
 * call it in order to take time from one, so there the answer has to be no.
 */
static __always_inline bool real_time_task_is_next(s32 cpu)
{
	struct rq *rq = scx_bpf_locked_rq ? NULL : scx_bpf_cpu_rq(cpu);

	return rq && (rq->rt.rt_queued || rq->dl.dl_nr_running);
}

/* Entering a BPF program disables migration, except on some kernels from 6.18. */
static u32 own_migration_depth;

/* Call this where the current task is known to be free to migrate. */
static void measure_own_migration_depth(void)
{
	own_migration_depth = bpf_get_current_task_btf()->migration_disabled;
}

static __always_inline bool migration_disabled(struct task_struct *p)
{
	u32 depth = p->migration_disabled;

	return depth && (depth > own_migration_depth || p != bpf_get_current_task_btf());
}

#define DAE_KFUNC __ksym
#include "kernel/kfunc.h"

#endif /* DAE_BPF_COMPAT_H */
