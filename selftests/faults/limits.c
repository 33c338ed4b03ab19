// SPDX-License-Identifier: MIT
/* A user without privilege runs into a limit, and gets a clear error. */
#include <linux/mman.h>

#include "selftests/dae/helpers.h"

#define QUOTA_KB	2048
#define MAX_HELD	5000

static int held[MAX_HELD];

static void set_small_quota(void)
{
	require_machine();
	require_root();
	test_require_opt_in("disruption");
	CHECK(change_file("2048", "/sys/module/dae/parameters/user_memory_kb"));
}

/* Returns how many it got. */
static int hold_until(int error, int (*get)(void))
{
	int count = 0;

	while ((held[count] = get()) >= 0)
		CHECK_LE(++count, MAX_HELD - 1);
	CHECK_EQ(held[count], error);
	return count;
}

static int devices_that_fit(void)
{
	int count = hold_until(-EDQUOT, open_dae);

	for (int i = 0; i < count; i++)
		close(held[i]);
	return count;
}

static pthread_barrier_t tagged;
static atomic_int tag_result;
static pthread_rwlock_t may_end = PTHREAD_RWLOCK_INITIALIZER;

static void *tag_and_wait(void *unused)
{
	tag_result = dae_tag(DAE_ACCESS);
	if (tag_result < 0)
		CHECK_EQ(dae_prctl(DAE_PR_GET_PHASE), DAE_NONE);
	pthread_barrier_wait(&tagged);
	pthread_rwlock_rdlock(&may_end);
	return unused;
}

static void tags_threads_until_refused(void)
{
	pthread_t threads[QUOTA_KB / 8];
	int count = 0, fit;

	CHECK_GE(dae_prctl(DAE_PR_GET_ABI), 1);
	fit = devices_that_fit();
	pthread_barrier_init(&tagged, NULL, 2);
	pthread_rwlock_wrlock(&may_end);
	do {
		CHECK_LE(count, QUOTA_KB / 8 - 1);
		CHECK(!pthread_create(&threads[count++], NULL, tag_and_wait, NULL));
		pthread_barrier_wait(&tagged);
	} while (tag_result >= 0);
	CHECK_EQ(tag_result, -EDQUOT);
	test_note("%d KiB for each tagged thread", QUOTA_KB / count);
	pthread_rwlock_unlock(&may_end);
	while (count--)
		CHECK(!pthread_join(threads[count], NULL));
	CHECK_SOON(devices_that_fit() >= fit, 5000 * MS);
	CHECK_EQ(dae_tag(DAE_ACCESS), DAE_NONE);
}

TEST(threads_stop_at_the_quota_and_give_it_back)
{
	set_small_quota();
	in_child_of_nobody(tags_threads_until_refused);
}

static void *only_wait(void *unused)
{
	pthread_rwlock_rdlock(&may_end);
	return unused;
}

static void fills_a_scope_with_threads(void)
{
	int scope = dae_scope_open(DAE_SCOPE_PROCESS, 0), fit = devices_that_fit(), count = 0;
	pthread_t threads[QUOTA_KB / 2];
	pthread_attr_t small_stack;

	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, PTHREAD_STACK_MIN);
	pthread_rwlock_wrlock(&may_end);
	while (count < QUOTA_KB / 2)
		CHECK(!pthread_create(&threads[count++], &small_stack, only_wait, NULL));
	CHECK_EQ(dae_scope_open(DAE_SCOPE_PROCESS, 0), -EDQUOT);
	pthread_rwlock_unlock(&may_end);
	while (count--)
		CHECK(!pthread_join(threads[count], NULL));
	CHECK_SOON(devices_that_fit() >= fit, 5000 * MS);
	CHECK_GE(totals_of(scope).lost_tasks, 1);
}

TEST(a_scopes_members_stop_at_the_quota_and_give_it_back)
{
	set_small_quota();
	in_child_of_nobody(fills_a_scope_with_threads);
}

static int enter_new_region(void)
{
	static int number;
	char name[DAE_NAME_SIZE];
	int region;

	snprintf(name, sizeof(name), "%d", number++);
	region = dae_region(name, DAE_ACCESS);
	return region < 0 ? region : dae_enter(region);
}

static void names_regions_until_refused(void)
{
	CHECK_GE(hold_until(-EDQUOT, enter_new_region), 100);
}

TEST(regions_stop_at_the_quota)
{
	set_small_quota();
	in_child_of_nobody(names_regions_until_refused);
}

static void has_no_room(void)
{
	CHECK_EQ(dae_tag(DAE_ACCESS), -EDQUOT);
}

static void has_no_room_in_a_container(void)
{
	if (unshare(CLONE_NEWUSER))
		test_skip("no user namespaces");
	has_no_room();
}

static void fills_its_quota_and_forks(void)
{
	struct dae_region_args args = { .size = sizeof(args), .phase = DAE_ACCESS };
	int number = 0;

	/* Not the last test's user, whose debts may yet be repaid and make room. */
	CHECK(!setuid(NOBODY - 2));
	hold_until(-EDQUOT, open_dae);
	do
		snprintf(args.name, sizeof(args.name), "%d", number++);
	while (call(held[0], DAE_IOC_REGION, &args) >= 0);
	in_child(has_no_room);
	in_child(has_no_room_in_a_container);
}

TEST(a_users_processes_share_one_quota)
{
	set_small_quota();
	in_child(fills_its_quota_and_forks);
}

TEST(a_record_in_a_huge_page_counts_in_full)
{
	size_t size = 2 << 20;
	char *page = aligned_alloc(size, size);
	struct dae_attach_args args = { sizeof(args), 0, (uintptr_t)page };

	set_small_quota();
	become_nobody();
	CHECK(page);
	memset(page, 0, size);
	if (madvise(page, size, MADV_COLLAPSE))
		test_skip("no huge pages of 2 MiB");
	CHECK_EQ(call(open_dae(), DAE_IOC_ATTACH, &args), -EDQUOT);
}

static void check_can_tag(void)
{
	CHECK_EQ(dae_tag(DAE_ACCESS), DAE_NONE);
}

TEST(a_full_quota_is_nobody_elses_trouble)
{
	set_small_quota();
	CHECK(!setresuid(NOBODY - 1, NOBODY - 1, 0));
	hold_until(-EDQUOT, open_dae);
	CHECK(!setresuid(0, 0, 0));
	in_child(check_can_tag);
	in_child_of_nobody(check_can_tag);
}

static void stays_in_its_cpuset(void)
{
	cpu_set_t allowed = machine.all, others;

	/* So that real_mask() leaves no CPU out. */
	memset(&machine.all, 0xff, sizeof(machine.all));
	CPU_XOR(&others, &machine.all, &allowed);
	CHECK_EQ(dae_prctl(DAE_PR_SET_STRICT, 1), 0);
	for (int round = 0; round < 6; round++) {
		if (round == 2)
			CHECK_EQ(dae_pin(DAE_EXECUTE, sizeof(others), &others, 0), 0);
		CHECK_GE(dae_tag(round % 2 ? DAE_EXECUTE : DAE_ACCESS), 0);
		work(MS);
		CHECK(real_mask_is(gettid(), &allowed) && CPU_ISSET(sched_getcpu(), &allowed));
	}
}

TEST(no_tag_or_pin_leaves_a_cpuset)
{
	const char *cgroup;

	require_machine();
	require_classes();
	cgroup = make_cgroup();
	CHECK(write_file(cpu_list(&machine.classes[0]), "%s/cpuset.cpus", cgroup));
	join_cgroup(cgroup, 0);
	in_child_of_nobody(stays_in_its_cpuset);
}

static struct worker *roots_worker;

static void tags_all_that_it_can(void)
{
	int scopes[] = {
		dae_scope_open(DAE_SCOPE_SYSTEM, 0),
		dae_scope_open(DAE_SCOPE_CGROUP, open(CGROUP_DIR, O_RDONLY | O_CLOEXEC)),
	};

	for (int i = 0; i < 2; i++) {
		CHECK_EQ(dae_scope_prctl(scopes[i], DAE_PR_SET_STRICT, 1), 0);
		CHECK_EQ(dae_scope_prctl(scopes[i], DAE_PR_SET_PHASE, DAE_ACCESS), DAE_NONE);
	}
	CHECK(real_mask_is(gettid(), &machine.classes[0]) ||
	      dae_prctl(DAE_PR_GET_MECHANISM) == DAE_MECHANISM_BPF);
	CHECK(real_mask_is(roots_worker->tid, &machine.all));
	for (int i = 0; i < 2; i++) {
		struct dae_task_stats *tasks;
		ssize_t count = dae_query_all(scopes[i], DAE_QUERY_TASKS, &tasks, sizeof(*tasks));

		CHECK_GE(count, 1);
		while (count--)
			CHECK(tasks[count].pid != getppid());
		free(tasks);
	}
}

TEST(a_wide_scope_neither_tags_nor_shows_another_users_thread)
{
	require_machine();
	require_classes();
	test_require_opt_in("disruption");
	roots_worker = workers_new(1);
	workers_start(roots_worker, 1);
	in_child_of_nobody(tags_all_that_it_can);
	workers_stop(roots_worker, 1);
}

static void hogs_in_a_container(void)
{
	struct worker workers[] = { { .tagging = TAG_BOTH }, { .tagging = TAG_EXECUTE } };

	CHECK_EQ(getpid(), 1);
	workers_start(workers, 2);
	sleep_ns(100 * MS);
	CHECK_NEAR(total_share(workers, 2, 1000 * MS), 200, 20);
	workers_stop(workers, 2);
}

static void starts_a_container(void)
{
	if (unshare(CLONE_NEWUSER | CLONE_NEWPID))
		test_skip("no user namespaces");
	in_child(hogs_in_a_container);
}

TIMED_TEST(a_containers_cpu_quota_holds)
{
	const char *cgroup;

	require_machine();
	cgroup = make_cgroup();
	if (!enable_controller("cpu") || !write_file("10000 50000", "%s/cpu.max", cgroup))
		test_skip("no CPU quotas");
	join_cgroup(cgroup, 0);
	in_child_of_nobody(starts_a_container);
}
