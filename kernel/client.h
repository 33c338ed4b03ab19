/* SPDX-License-Identifier: GPL-2.0-only */
/* An open /dev/dae: its regions, and the threads that tag through it. */
#ifndef DAE_CLIENT_H
#define DAE_CLIENT_H

#include "policy/estimate.h"
#include "task.h"

struct dae_pin {
	u32 khz;
	bool has_cpus;
	struct cpumask cpus;
};

/**
 * struct dae_region - it lives as long as its client
 * @node: in its client's @by_name.
 * @id: its number.
 * @name: empty for a phase.
 * @phase: its tag.
 * @pin: or NULL. Under the client's @advice_lock, as are the rest.
 * @seed: what threads have learnt about it, by level, or NULL,
 * @seed_version: for this version of the platform.
 */
struct dae_region {
	struct hlist_node node;
	u32 id;
	char name[DAE_NAME_SIZE];
	enum dae_phase phase;
	struct dae_pin *pin;
	struct dae_point *seed;
	u32 seed_version;
};

/**
 * struct dae_client - an open device
 * @tasks: under dae_mutex.
 * @advice_lock: guards pins and seeds. The module's thread takes it, so no holder may sleep.
 * @mutex: guards the adding of regions, and so the rest.
 * @loan: for it and its regions.
 * @by_name: its regions.
 * @nr_regions: only grows.
 * @regions: by number.
 */
struct dae_client {
	struct list_head tasks;
	spinlock_t advice_lock;
	struct mutex mutex;
	struct dae_loan loan;
	DECLARE_HASHTABLE(by_name, 6);
	u32 nr_regions;
	struct dae_region *regions[DAE_MAX_REGIONS];
};

/* Returns an ERR_PTR. */
struct dae_client *dae_client_create(void);

/* The rest need dae_world. */
void dae_client_destroy(struct dae_client *client);

/* The calling thread with a reference, now @client's. Returns an ERR_PTR. */
struct dae_task *dae_client_adopt_current(struct dae_client *client);
/* Both swap @record with the calling thread's. The second wants a longer map of the same. */
int dae_client_attach(struct dae_client *client, struct dae_mapped_record *record);
void dae_client_grow_record(struct dae_task *task, struct dae_mapped_record *record);
int dae_client_detach_current(struct dae_client *client);
/* With dae_mutex: the thread is left with no client, record, tag or settings. */
void dae_client_detach(struct dae_task *task);

int dae_client_add_region(struct dae_client *client, const char *name, enum dae_phase phase);
/* NULL if there is no such region. Only the phases exist for a NULL @client. */
struct dae_region *dae_client_region(struct dae_client *client, u32 id);
/* Takes @pin, which may be NULL. */
int dae_client_pin(struct dae_client *client, u32 id, struct dae_pin *pin);

/* With the client's @advice_lock. NULL if there is none for this platform. */
struct dae_point *dae_region_seed(const struct dae_region *region);
/* Gives @region an empty seed if it has none. That stays for as long as dae_world is held. */
int dae_client_ensure_seed(struct dae_client *client, struct dae_region *region);
int dae_client_load_model(struct dae_client *client, const struct dae_model_entry *entries,
			  u32 count);

#endif /* DAE_CLIENT_H */
