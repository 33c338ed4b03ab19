// SPDX-License-Identifier: MIT
/* Changes to the whole machine under a live, tagged thread. */
#include "helpers.h"

#define BOARD_CPUFREQ "/sys/module/board/parameters/cpufreq"

static struct worker *worker;
static int64_t uncharged_ns;
static int scope;

static int64_t missing_ns(void)
{
	struct dae_totals totals = totals_of(scope);

	return worker_cpu_ns(worker) - totals.time_ns[DAE_ACCESS] - totals.time_ns[DAE_EXECUTE];
}

static void start_tagged_worker(const char *opt_in)
{
	test_require_opt_in(opt_in);
	require_root();
	require_machine();
	scope = dae_scope_open(DAE_SCOPE_PROCESS, 0);
	worker = workers_new(1);
	worker->tagging = TAG_BOTH;
	worker->burst_ns = MS;
	workers_start(worker, 1);
	CHECK_SOON(worker->bursts > 5, 2000 * MS);
	uncharged_ns = missing_ns();
}

static void check_carries_on(void)
{
	sleep_ns(100 * MS);
	workers_reset(worker, 1);
	CHECK_SOON(worker->bursts > 20, 2000 * MS);
	CHECK_EQ(worker->misplaced, 0);
	if (test_time_is_steady())
		CHECK_LE(llabs(missing_ns() - uncharged_ns), worker_cpu_ns(worker) / 20);
	workers_stop(worker, 1);
}

static void switch_on(void)
{
	dae_prctl(DAE_PR_SET_SYSTEM_ENABLED, 1);
}

TEST(one_switch_restores_everything)
{
	start_tagged_worker("disruption");
	test_at_end(switch_on);
	CHECK_EQ(dae_prctl(DAE_PR_SET_SYSTEM_ENABLED, 0), 0);
	CHECK_EQ(dae_prctl(DAE_PR_GET_MECHANISM), DAE_MECHANISM_NONE);
	CHECK_SOON(no_clock_is_held(), 100 * MS);
	for (int i = 0; i < 10; i++) {
		CHECK(real_mask_is(worker->tid, &machine.all) && no_clock_is_held());
		sleep_ns(MS);
	}
	switch_on();
	check_carries_on();
}

/* Passes over a CPU that must stay, as CPU 0 must on x86. */
static bool set_online(const cpu_set_t *cpus, const char *state)
{
	bool all = true;

	for (int i = 0; i < CPU_COUNT(cpus); i++)
		if (*read_file(CPU_DIR "/cpu%d/online", nth_cpu(cpus, i)))
			all &= change_file(state, CPU_DIR "/cpu%d/online", nth_cpu(cpus, i));
	return all;
}

TEST(each_class_goes_offline_and_comes_back)
{
	start_tagged_worker("hotplug");
	require_classes();
	for (int class_id = 0; class_id < machine.nr_classes; class_id++) {
		CHECK(set_online(&machine.classes[class_id], "0"));
		workers_reset(worker, 1);
		CHECK_SOON(worker->bursts > 10, 2000 * MS);
		CHECK(set_online(&machine.classes[class_id], "1"));
	}
	check_carries_on();
}

/* The kernel thread that takes a CPU down is the last to run there. */
TIMED_TEST(an_offline_cpu_is_charged_to_nobody)
{
	struct dae_totals before, after;
	cpu_set_t last;

	test_require_opt_in("hotplug");
	require_root();
	require_machine();
	scope = dae_scope_open(DAE_SCOPE_SYSTEM, 0);
	last = only_cpu(nth_cpu(&machine.all, machine.nr_cpus - 1));
	CHECK(set_online(&last, "0"));
	before = totals_of(scope);
	sleep_ns(500 * MS);
	after = totals_of(scope);
	CHECK_LE(total_ns(&after) - total_ns(&before), 250 * MS);
}

static bool kernel_remembers_masks(void)
{
	return strverscmp(read_file("/proc/sys/kernel/osrelease"), "6.2") >= 0;
}

TEST(a_users_mask_outlives_the_cpus_that_dae_chose_from_it)
{
	cpu_set_t chosen, mask;
	const char *cgroup;

	test_require_opt_in("hotplug");
	require_strict_classes();
	if (!kernel_remembers_masks())
		test_skip("before Linux 6.2, a cpuset overwrites the user's mask");
	if (CPU_COUNT(&machine.classes[0]) < 2)
		test_skip("the mask would leave out no small core");
	cgroup = make_cgroup();
	CHECK(write_file(cpu_list(&machine.all), "%s/cpuset.cpus", cgroup));
	join_cgroup(cgroup, 0);
	chosen = only_cpu(nth_cpu(&machine.classes[machine.biggest], 1));
	mask = chosen;
	CPU_SET(nth_cpu(&machine.classes[0], 0), &mask);
	worker = workers_new(1);
	*worker = (struct worker){ .cpus = mask, .tagging = TAG_EXECUTE };
	workers_start(worker, 1);
	CHECK_SOON(worker->bursts > 5, 2000 * MS);
	CHECK(set_online(&chosen, "0"));
	sleep_ns(100 * MS);
	CHECK(set_online(&chosen, "1"));
	sleep_ns(100 * MS);
	CHECK(!sched_getaffinity(worker->tid, sizeof(chosen), &chosen));
	CHECK(CPU_EQUAL(&chosen, &mask));
	workers_stop(worker, 1);
}

static void *pin_and_wait(void *barrier)
{
	cpu_set_t first = only_cpu(nth_cpu(&machine.classes[machine.biggest], 0));

	CHECK_EQ(dae_pin(DAE_EXECUTE, sizeof(first), &first, 0), 0);
	CHECK_GE(dae_tag(DAE_EXECUTE), 0);
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	CHECK_GE(dae_tag(DAE_NONE), 0);
	CHECK(real_mask_is(gettid(), &machine.classes[machine.biggest]));
	return NULL;
}

/* As in a suspend, the CPUs go from the last to the first while the thread sleeps. */
TEST(a_users_mask_outlives_all_its_cpus)
{
	const cpu_set_t *big;
	pthread_barrier_t barrier;
	pthread_t thread;

	test_require_opt_in("hotplug");
	require_root();
	require_strict_classes();
	big = &machine.classes[machine.biggest];
	pthread_barrier_init(&barrier, NULL, 2);
	CHECK(!sched_setaffinity(0, sizeof(*big), big));
	CHECK(!pthread_create(&thread, NULL, pin_and_wait, &barrier));
	CHECK(!sched_setaffinity(0, sizeof(machine.all), &machine.all));
	pthread_barrier_wait(&barrier);
	sleep_ns(patience_ns(20 * MS));
	for (int i = CPU_COUNT(big) - 1; i >= -1; i--) {
		cpu_set_t cpu = only_cpu(i < 0 ? nth_cpu(&machine.classes[0], 1) : nth_cpu(big, i));

		CHECK(set_online(&cpu, "0"));
		sleep_ns(20 * MS);
	}
	CHECK(set_online(&machine.all, "1"));
	pthread_barrier_wait(&barrier);
	CHECK(!pthread_join(thread, NULL));
}

static void check_suspend_is_not_charged(const char *depth)
{
	struct dae_totals before, after;
	int64_t began_ns;

	start_tagged_worker("suspend");
	if (!change_file("1", "/sys/module/suspend/parameters/pm_test_delay") ||
	    !change_file(depth, "/sys/power/pm_test"))
		test_skip("the kernel cannot test suspend");
	before = totals_of(scope);
	began_ns = now_ns();
	CHECK(write_file("freeze", "/sys/power/state"));
	after = totals_of(scope);
	CHECK_GE(now_ns() - began_ns, 1000 * MS);
	CHECK_LE(total_ns(&after) - total_ns(&before), 500 * MS);
	/* Charging stops a little before the tasks do. */
	CHECK_LE(missing_ns() - uncharged_ns, 100 * MS);
	uncharged_ns = missing_ns();
	check_carries_on();
}

TIMED_TEST(suspend_is_not_charged)
{
	check_suspend_is_not_charged("freezer");
}

TIMED_TEST(suspend_of_devices_and_cpufreq_is_not_charged)
{
	test_require_opt_in("drivers");
	check_suspend_is_not_charged("devices");
}

TEST(the_cpufreq_driver_goes_and_comes_back)
{
	unsigned int nr_steps;

	start_tagged_worker("disruption");
	nr_steps = query_info().nr_steps;
	if (!change_file("0", BOARD_CPUFREQ))
		test_skip("only the virtual board's driver can be unplugged");
	CHECK_SOON(!(dae_prctl(DAE_PR_GET_FEATURES) & DAE_FEATURE_DVFS), 1000 * MS);
	sleep_ns(20 * MS);
	CHECK(write_file("1", BOARD_CPUFREQ));
	CHECK_SOON(query_info().nr_steps >= nr_steps &&
		   (dae_prctl(DAE_PR_GET_FEATURES) & DAE_FEATURE_DVFS), 1000 * MS);
	/* Each rebuild of the tables stops the charging for a grace period. */
	if (test_time_is_steady())
		CHECK_LE(missing_ns() - uncharged_ns, 40 * MS);
	uncharged_ns = missing_ns();
	check_carries_on();
}

static void unload_profile(void)
{
	dae_power_load(NULL, 0, NULL, 0, 0);
}

TEST(a_profile_prices_time_and_a_bad_one_changes_nothing)
{
	struct dae_step_info *steps;
	struct dae_totals totals;
	struct dae_info before;
	ssize_t count;

	start_tagged_worker("disruption");
	before = query_info();
	count = dae_query_all(DAE_SELF, DAE_QUERY_STEPS, &steps, sizeof(*steps));
	for (ssize_t i = 0; i < count; i++) {
		steps[i].active_uw = 2000000;
		steps[i].idle_uw = 100000;
	}
	CHECK_EQ(dae_power_load("flat", 0, steps, sizeof(*steps), count - 1),
		 count > 1 ? -EINVAL : 0);
	steps[count - 1].khz++;
	CHECK_EQ(dae_power_load("flat", 0, steps, sizeof(*steps), count), -EINVAL);
	steps[count - 1].khz--;
	CHECK_EQ(query_info().source, before.source);

	test_at_end(unload_profile);
	CHECK_EQ(dae_power_load("flat", 3000000, steps, sizeof(*steps), count), 0);
	totals = totals_of(scope);
	CHECK_EQ(totals.source, DAE_SOURCE_PROFILE);
	CHECK_NEAR(totals.energy_nj[DAE_ACCESS], 2 * totals.time_ns[DAE_ACCESS], 1);
	CHECK_NEAR(totals.idle_nj, totals.elapsed_ns * before.nr_domains / 10, 2);
	CHECK_EQ(totals.base_nj, 3 * totals.elapsed_ns);
	unload_profile();
	CHECK_EQ(query_info().source, before.source);
	free(steps);
	check_carries_on();
}

TEST(masks_are_safe_with_kprobes_switched_off)
{
	test_require_opt_in("disruption");
	require_strict_classes();
	dae_tag(DAE_EXECUTE);
	if (!change_file("0", "/sys/kernel/debug/kprobes/enabled"))
		test_skip("kprobes cannot be switched off");
	dae_tag(DAE_ACCESS);
	dae_tag(DAE_NONE);
	CHECK(real_mask_is(gettid(), &machine.all));
}
