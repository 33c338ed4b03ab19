/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The interface of /dev/dae. Documentation/abi.rst gives the rules.
 *
 * An ioctl argument starts with its own size, and an array comes with the size
 * of its items, so both can grow. Layouts are the same on 32 and 64 bits.
 */
#ifndef _UAPI_LINUX_DAE_H
#define _UAPI_LINUX_DAE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define DAE_DEVICE		"/dev/dae"
#define DAE_ABI_VERSION		1

/* The phases are also the built-in regions 0 to 2. */
enum dae_phase { DAE_NONE, DAE_ACCESS, DAE_EXECUTE };

#define DAE_NR_PHASES		3
#define DAE_MAX_REGIONS		1023	/* per open device, the phases included */
#define DAE_NAME_SIZE		32	/* with the terminating NUL */

#define DAE_DEFAULT_SLOWDOWN_PERMILLE	50
#define DAE_MAX_SLOWDOWN_PERMILLE	100000
/* As the argument of a setting: go back to the scope's value, or the default. */
#define DAE_UNSET		0xffffffffU

/**
 * enum dae_option - what DAE_IOC_PRCTL does
 *
 * On the device an option applies to the calling thread. On a scope it applies
 * to every member that has not set its own value.
 *
 * @DAE_PR_GET_ABI: returns DAE_ABI_VERSION.
 * @DAE_PR_GET_FEATURES: returns the DAE_FEATURE_* bits.
 * @DAE_PR_GET_MECHANISM: returns an &enum dae_mechanism.
 * @DAE_PR_SET_PHASE: starts an instance of a phase. Returns the previous phase.
 * @DAE_PR_GET_PHASE: returns the phase.
 * @DAE_PR_SET_SLOWDOWN_PERMILLE: how much longer than at top speed to run.
 * @DAE_PR_GET_SLOWDOWN_PERMILLE: returns the bound in force.
 * @DAE_PR_SET_STRICT: 1 places by the tag alone, 0 by what was learnt.
 * @DAE_PR_GET_STRICT: returns 0 or 1.
 * @DAE_PR_SET_STALL_PERMILLE: a hint: the share of its time that the thread
 *	would wait for memory on the biggest core at top frequency.
 * @DAE_PR_GET_STALL_PERMILLE: returns the hint, or fails with ENODATA.
 * @DAE_PR_SET_ENABLED: 0 only accounts: no placement and no DVFS.
 * @DAE_PR_GET_ENABLED: returns 0 or 1.
 * @DAE_PR_SET_SYSTEM_ENABLED: the same for every thread. Needs CAP_SYS_ADMIN.
 * @DAE_PR_GET_SYSTEM_ENABLED: returns 0 or 1.
 * @DAE_PR_FRAME_BEGIN: starts a frame that is due so many microseconds from now.
 * @DAE_PR_FRAME_END: ends the frame. Returns 1 if it was late, else 0.
 */
enum dae_option {
	DAE_PR_GET_ABI = 1,
	DAE_PR_GET_FEATURES,
	DAE_PR_GET_MECHANISM,
	DAE_PR_SET_PHASE,
	DAE_PR_GET_PHASE,
	DAE_PR_SET_SLOWDOWN_PERMILLE,
	DAE_PR_GET_SLOWDOWN_PERMILLE,
	DAE_PR_SET_STRICT,
	DAE_PR_GET_STRICT,
	DAE_PR_SET_STALL_PERMILLE,
	DAE_PR_GET_STALL_PERMILLE,
	DAE_PR_SET_ENABLED,
	DAE_PR_GET_ENABLED,
	DAE_PR_SET_SYSTEM_ENABLED,
	DAE_PR_GET_SYSTEM_ENABLED,
	DAE_PR_FRAME_BEGIN,
	DAE_PR_FRAME_END,
};

#define DAE_FEATURE_CLASSES	(1U << 0)	/* the cores differ in capacity */
#define DAE_FEATURE_DVFS	(1U << 1)	/* a cpufreq driver is loaded */
#define DAE_FEATURE_ENERGY	(1U << 2)	/* the power table is in watts */
#define DAE_FEATURE_COUNTER	(1U << 3)	/* tags are timed, not sampled */
#define DAE_FEATURE_KFUNCS	(1U << 4)	/* the BPF scheduler can load */
#define DAE_FEATURE_HOLD	(1U << 5)	/* affinity can hold a thread on a class */

enum dae_mechanism {
	DAE_MECHANISM_NONE,	/* no module, or switched off */
	DAE_MECHANISM_MODULE,
	DAE_MECHANISM_BPF,
};

/* Where the power table comes from. All of them are models. */
enum dae_source {
	DAE_SOURCE_RELATIVE,	/* good for decisions: energy is unavailable */
	DAE_SOURCE_DEVICE_TREE,
	DAE_SOURCE_ENERGY_MODEL,
	DAE_SOURCE_PROFILE,
};

/* Why a region runs where it does. */
enum dae_reason {
	DAE_REASON_UNMANAGED,	/* untagged or disabled: left to the kernel */
	DAE_REASON_STRICT,	/* by the tag alone */
	DAE_REASON_PINNED,	/* DAE_IOC_PIN */
	DAE_REASON_REFERENCE,	/* timing it at top speed */
	DAE_REASON_TRIAL,	/* trying a setting that may be leaner */
	DAE_REASON_BOUND,	/* least energy within the slowdown bound */
	DAE_REASON_MIX,		/* too short to switch: one setting for all */
	DAE_REASON_DEADLINE,	/* least energy that meets the deadline */
	DAE_REASON_CATCH_UP,	/* the budget is spent: top speed */
	DAE_REASON_LIGHT,	/* mostly asleep: left to the kernel */
	DAE_REASON_HINT,	/* no instances to time: by the tag or the hint */
	DAE_REASON_CROWDED,	/* in a team that outnumbers the big cores: left to the kernel */
};

/**
 * struct dae_prctl_args - argument of DAE_IOC_PRCTL
 * @size: of this struct.
 * @option: an &enum dae_option.
 * @arg: its argument; zero for an option that takes none.
 */
struct dae_prctl_args {
	__u32 size;
	__u32 option;
	__u64 arg;
};

/**
 * struct dae_slot - one region's part of a thread's record
 * @ticks: counter ticks in its finished instances. Written by the thread.
 * @work: units of work reported for it. Written by the thread.
 * @count: its finished instances. Written by the thread.
 * @quiet: non-zero if entering it needs no DAE_IOC_SYNC. Written by the kernel.
 * @phase: its phase, valid once it was synced. Written by the kernel.
 * @reserved: unused.
 */
struct dae_slot {
	__u64 ticks;
	__u64 work;
	__u32 count;
	__u32 quiet;
	__u32 phase;
	__u32 reserved;
};

/**
 * struct dae_record - what a thread shares with the kernel
 * @tag: the region that the thread is in. Written by the thread.
 * @timed: non-zero if the thread may read the counter. Written by the kernel.
 * @stamp: the counter when @tag was written. Written by the thread.
 * @reserved: unused.
 * @slots: indexed by region.
 *
 * To change region, add the ticks since @stamp and one instance to the old
 * slot, store @stamp and @tag, and call DAE_IOC_SYNC unless the new slot is
 * quiet. The kernel reads the record on the thread's own CPU, so program order
 * is enough. It trusts nothing here: the record can only shift time between
 * this thread's regions.
 */
struct dae_record {
	__u32 tag;
	__u32 timed;
	__u64 stamp;
	__u64 reserved[2];
	struct dae_slot slots[DAE_MAX_REGIONS];
};

/**
 * struct dae_attach_args - argument of DAE_IOC_ATTACH
 * @size: of this struct.
 * @flags: zero.
 * @record: a zeroed, page-aligned &struct dae_record in private anonymous
 *	memory. The kernel pins the pages in use until the thread detaches,
 *	execs or exits, or the device is closed.
 */
struct dae_attach_args {
	__u32 size;
	__u32 flags;
	__u64 record;
};

/**
 * struct dae_region_args - argument of DAE_IOC_REGION
 * @size: of this struct.
 * @phase: DAE_ACCESS or DAE_EXECUTE.
 * @name: not empty. The same name and phase give the same region.
 */
struct dae_region_args {
	__u32 size;
	__u32 phase;
	char name[DAE_NAME_SIZE];
};

/**
 * struct dae_pin_args - argument of DAE_IOC_PIN
 * @size: of this struct.
 * @region: any but DAE_NONE.
 * @khz: rounded up to a step; zero leaves the clock to the governor.
 * @cpus_size: bytes at @cpus; zero leaves the CPU to the scheduler.
 * @cpus: a mask, as for sched_setaffinity().
 *
 * With @khz and @cpus_size both zero, the policy decides again.
 */
struct dae_pin_args {
	__u32 size;
	__u32 region;
	__u32 khz;
	__u32 cpus_size;
	__u64 cpus;
};

enum dae_scope_type {
	DAE_SCOPE_THREAD,	/* target: a thread ID, or 0 */
	DAE_SCOPE_PROCESS,	/* target: a process ID, or 0 */
	DAE_SCOPE_TREE,		/* that process, and the descendants it gets from now on */
	DAE_SCOPE_CGROUP,	/* target: a descriptor of a cgroup2 directory */
	DAE_SCOPE_SYSTEM,	/* target: 0. All tasks that the caller may see */
};

/**
 * struct dae_scope_args - argument of DAE_IOC_SCOPE
 * @size: of this struct.
 * @flags: zero.
 * @type: an &enum dae_scope_type.
 * @target: what the type says.
 */
struct dae_scope_args {
	__u32 size;
	__u32 flags;
	__u32 type;
	__s32 target;
};

enum dae_query_kind {
	/* About the machine. */
	DAE_QUERY_INFO,		/* one struct dae_info */
	DAE_QUERY_CLASSES,	/* struct dae_class_info, smallest first */
	DAE_QUERY_DOMAINS,	/* struct dae_domain_info */
	DAE_QUERY_STEPS,	/* struct dae_step_info, by domain, slowest first */
	DAE_QUERY_CPUS,		/* struct dae_cpu_info */
	/* About a scope or, on the device, the calling thread. */
	DAE_QUERY_TOTALS,	/* one struct dae_totals */
	DAE_QUERY_USAGE,	/* struct dae_usage, per region and step that ran */
	DAE_QUERY_REGIONS,	/* struct dae_region_stats */
	DAE_QUERY_TASKS,	/* struct dae_task_stats */
	DAE_QUERY_IDLE,		/* struct dae_usage: each clock's time and idle energy per step */
	DAE_QUERY_MODEL,	/* struct dae_model_entry */
};

/**
 * struct dae_array_args - argument of DAE_IOC_QUERY and DAE_IOC_LOAD_MODEL
 * @size: of this struct.
 * @kind: an &enum dae_query_kind; DAE_QUERY_MODEL for a load.
 * @item_size: of one item.
 * @count: the number of items that @items holds.
 * @items: their address.
 *
 * A query fills what fits, and returns the number of items that there are.
 */
struct dae_array_args {
	__u32 size;
	__u32 kind;
	__u32 item_size;
	__u32 count;
	__u64 items;
};

/**
 * struct dae_power_args - argument of DAE_IOC_LOAD_POWER
 * @size: of this struct.
 * @base_uw: what the rest of the board draws.
 * @item_size: of one &struct dae_step_info.
 * @count: every step, in the order of DAE_QUERY_STEPS; zero unloads the profile.
 * @items: their address.
 * @name: of the profile.
 */
struct dae_power_args {
	__u32 size;
	__u32 base_uw;
	__u32 item_size;
	__u32 count;
	__u64 items;
	char name[DAE_NAME_SIZE];
};

struct dae_info {
	__u32 abi;
	__u32 features;		/* DAE_FEATURE_* */
	__u32 mechanism;	/* enum dae_mechanism */
	__u32 source;		/* enum dae_source */
	__u32 nr_classes;
	__u32 nr_domains;
	__u32 nr_steps;
	__u32 nr_tasks;		/* tagged or measured now */
	__u32 base_uw;
	__u32 move_ns;		/* what a move between classes was seen to cost */
	char profile[DAE_NAME_SIZE];
};

/* Cores of about the same capacity. */
struct dae_class_info {
	__u32 capacity;		/* the biggest has 1024 */
	__u32 nr_cpus;
};

/* Cores that share a clock. Without cpufreq, a class with one step of 0 kHz. */
struct dae_domain_info {
	__u32 class_id;
	__u32 first_cpu;
	__u32 nr_cpus;
	__u32 first_step;
	__u32 nr_steps;
	__u32 cur_khz;
	__u32 min_khz;		/* the limits that others have set */
	__u32 max_khz;
	__u32 floor_khz;	/* what dae asks for; 0 for nothing */
	__u32 cap_khz;
	__u32 switch_ns;	/* what a frequency switch was seen to take */
	__u32 reserved;
	char governor[16];
};

struct dae_step_info {
	__u32 domain;
	__u32 khz;
	__u32 active_uw;	/* one busy core, above idle */
	__u32 idle_uw;		/* the whole domain, busy or not; 0 if unknown */
};

struct dae_cpu_info {
	__u32 cpu;
	__u32 class_id;
	__u32 domain;
	__u32 online;
};

/* Energy in all that follows is meaningless if the source is DAE_SOURCE_RELATIVE. */
struct dae_totals {
	__u32 source;		/* enum dae_source */
	__u32 lost_tasks;	/* members not counted for lack of memory or quota */
	__u64 elapsed_ns;	/* since the scope was opened, or the first tag */
	__u64 time_ns[DAE_NR_PHASES];
	__u64 energy_nj[DAE_NR_PHASES];
	__u64 idle_nj;		/* all domains' idle power over elapsed_ns */
	__u64 base_nj;		/* the board's base power over elapsed_ns */
	__u64 syncs;		/* tags that entered the kernel */
	__u64 moves;
	__u64 frames;
	__u64 late_frames;
	__u64 frame_p99_ns;
	__u64 frame_energy_nj;	/* active energy inside all frames */
};

struct dae_usage {
	char name[DAE_NAME_SIZE];	/* empty for the phases themselves */
	__u32 phase;
	__u32 domain;
	__u32 khz;
	__u32 reserved;
	__u64 time_ns;
	__u64 energy_nj;
};

struct dae_region_stats {
	char name[DAE_NAME_SIZE];
	__u32 phase;
	__u32 reason;		/* the last decision: enum dae_reason, */
	__s32 class_id;		/* its class or -1, */
	__u32 khz;		/* and its frequency or 0 */
	__u64 instances;
	__u64 work;
	__u64 time_ns;
	__u64 energy_nj;
};

#define DAE_TASK_GONE	(1U << 0)	/* it has exited, or left the scope */

struct dae_task_stats {
	__s32 tid;		/* in the opener's namespace; 0 sums up old tasks */
	__s32 pid;
	char comm[16];
	__u32 flags;		/* DAE_TASK_* */
	__u32 cpu;
	__u32 phase;
	__u32 reason;		/* enum dae_reason */
	__u64 time_ns[DAE_NR_PHASES];
	__u64 energy_nj[DAE_NR_PHASES];
};

/* How long a region takes at one setting. */
struct dae_model_entry {
	char name[DAE_NAME_SIZE];
	__u32 phase;
	__u32 capacity;		/* of the class */
	__u32 khz;
	__u32 samples;
	__u64 unit_ps;		/* per unit of work, or per instance */
};

/* On the device and on a scope. */
#define DAE_IOC_PRCTL		_IO(0xDA, 0x40)	/* struct dae_prctl_args */
#define DAE_IOC_QUERY		_IO(0xDA, 0x41)	/* struct dae_array_args */
/* On the device only. */
#define DAE_IOC_ATTACH		_IO(0xDA, 0x42)	/* struct dae_attach_args */
#define DAE_IOC_DETACH		_IO(0xDA, 0x43)	/* 0 */
#define DAE_IOC_SYNC		_IO(0xDA, 0x44)	/* 0 */
#define DAE_IOC_REGION		_IO(0xDA, 0x45)	/* struct dae_region_args; returns it */
#define DAE_IOC_PIN		_IO(0xDA, 0x46)	/* struct dae_pin_args */
#define DAE_IOC_SCOPE		_IO(0xDA, 0x47)	/* struct dae_scope_args; returns an fd */
#define DAE_IOC_LOAD_MODEL	_IO(0xDA, 0x48)	/* struct dae_array_args */
#define DAE_IOC_LOAD_POWER	_IO(0xDA, 0x49)	/* struct dae_power_args; CAP_SYS_ADMIN */

#endif /* _UAPI_LINUX_DAE_H */
