// SPDX-License-Identifier: MIT
/* Time and energy by phase, region, thread and scope. */
#include <sys/prctl.h>

#include <sys/syscall.h>

#include <linux/io_uring.h>

#include "helpers.h"

/* Unlike work(), the same length at any core and frequency. */
static void spin(int64_t ns)
{
	int64_t end_ns = now_ns() + ns;

	while (now_ns() < end_ns)
		;
}

static void spin_5_ms(void)
{
	dae_tag(DAE_EXECUTE);
	spin(5 * MS);
}

static int open_scope(enum dae_scope_type type, int target)
{
	int scope;

	require_machine();
	scope = dae_scope_open(type, target);
	CHECK_GE(scope, 0);
	return scope;
}

static int64_t execute_ns(int scope)
{
	return totals_of(scope).time_ns[DAE_EXECUTE];
}

TIMED_TEST(quiet_tags_are_timed_and_counted)
{
	struct dae_totals totals;
	bool sampled;
	int rounds;

	require_machine();
	sampled = !(dae_prctl(DAE_PR_GET_FEATURES) & DAE_FEATURE_COUNTER);
	/* Some 1,300 samples put the limit at six standard errors. */
	rounds = sampled ? 32000 : 2000;
	for (int round = 0; round < rounds; round++) {
		dae_tag(DAE_ACCESS);
		spin(30 * US);
		dae_tag(DAE_EXECUTE);
		spin(10 * US);
	}
	dae_tag(DAE_NONE);
	totals = totals_of(DAE_SELF);
	CHECK_LE(totals.syncs, rounds / 10);
	CHECK_NEAR(totals.time_ns[DAE_ACCESS] * 100 / total_ns(&totals), 75, sampled ? 10 : 4);
	CHECK_EQ(region_stats(DAE_SELF, "", DAE_ACCESS).instances, rounds);
	CHECK_EQ(region_stats(DAE_SELF, "", DAE_EXECUTE).instances, rounds);
}

TIMED_TEST(a_steady_beat_is_split_fairly)
{
	struct dae_totals totals;
	int64_t beat_ns;

	require_machine();
	beat_ns = now_ns();
	for (int round = 0; round < 3000; round++, beat_ns += 100 * US) {
		dae_tag(DAE_ACCESS);
		spin(beat_ns + 75 * US - now_ns());
		dae_tag(DAE_EXECUTE);
		spin(beat_ns + 100 * US - now_ns());
	}
	dae_tag(DAE_NONE);
	totals = totals_of(DAE_SELF);
	CHECK_NEAR(totals.time_ns[DAE_ACCESS] * 100 / total_ns(&totals), 75, 18);
}

TIMED_TEST(time_asleep_is_not_charged)
{
	struct dae_totals totals;

	require_machine();
	for (int round = 0; round < 30; round++) {
		dae_tag(DAE_ACCESS);
		spin(500 * US);
		sleep_ns(3 * MS);
		dae_tag(DAE_EXECUTE);
		spin(MS);
	}
	totals = totals_of(DAE_SELF);
	CHECK_LE(totals.time_ns[DAE_ACCESS], 25 * MS + 25 * MS * !(dae_prctl(DAE_PR_GET_FEATURES) &
								   DAE_FEATURE_COUNTER));
	CHECK_NEAR(total_ns(&totals), 48 * MS, 15);
}

TEST(regions_report_their_work)
{
	int region = dae_region("a \"name\" with <odd>\nbytes", DAE_ACCESS);
	struct dae_region_stats stats;

	require_machine();
	for (int i = 1; i <= 100; i++) {
		dae_enter(region);
		dae_work(i);
	}
	dae_tag(DAE_NONE);
	stats = region_stats(DAE_SELF, "a \"name\" with <odd>\nbytes", DAE_ACCESS);
	CHECK_EQ(stats.instances, 100);
	CHECK_EQ(stats.work, 5050);
}

static void spin_and_have_children(void)
{
	spin_5_ms();
	dae_tag(DAE_NONE);
	in_child(spin_5_ms);
	in_thread(spin_5_ms);
}

TIMED_TEST(each_kind_of_scope_has_its_own_members)
{
	int thread, process, tree;

	require_machine();
	/* Before any of them is open. */
	spin_5_ms();
	dae_tag(DAE_NONE);
	thread = open_scope(DAE_SCOPE_THREAD, 0);
	process = open_scope(DAE_SCOPE_PROCESS, 0);
	tree = open_scope(DAE_SCOPE_TREE, 0);
	spin_5_ms();
	dae_tag(DAE_NONE);
	in_thread(spin_5_ms);
	in_child(spin_and_have_children);

	CHECK_NEAR(execute_ns(thread), 5 * MS, 15);
	CHECK_NEAR(execute_ns(process), 10 * MS, 15);
	CHECK_NEAR(execute_ns(tree), 25 * MS, 15);
}

static void spin_under_a_name(void)
{
	prctl(PR_SET_NAME, "short-lived");
	spin_5_ms();
}

TEST(the_parts_add_up_to_the_whole)
{
	uint64_t by_task_nj = 0, by_task_ns = 0, by_usage_nj = 0, expected_nj = 0;
	int scope = open_scope(DAE_SCOPE_PROCESS, 0), gone = 0;
	struct dae_task_stats *tasks;
	struct dae_step_info *steps;
	struct dae_totals totals;
	struct dae_usage *usage;
	ssize_t count, nr_steps;

	for (int i = 0; i < 4; i++)
		in_thread(spin_under_a_name);
	/* This thread runs on, but only outside the execute phase. */
	totals = totals_of(scope);

	count = dae_query_all(scope, DAE_QUERY_TASKS, &tasks, sizeof(*tasks));
	CHECK_EQ(count, 5);
	while (count--) {
		by_task_ns += tasks[count].time_ns[DAE_EXECUTE];
		by_task_nj += tasks[count].energy_nj[DAE_EXECUTE];
		gone += !strcmp(tasks[count].comm, "short-lived") && tasks[count].tid &&
			tasks[count].pid == getpid() && (tasks[count].flags & DAE_TASK_GONE);
	}
	CHECK_EQ(gone, 4);
	CHECK_EQ(by_task_ns, totals.time_ns[DAE_EXECUTE]);
	CHECK_NEAR(by_task_nj, totals.energy_nj[DAE_EXECUTE], 1);

	nr_steps = dae_query_all(DAE_SELF, DAE_QUERY_STEPS, &steps, sizeof(*steps));
	count = dae_query_all(scope, DAE_QUERY_USAGE, &usage, sizeof(*usage));
	while (count-- > 0) {
		if (usage[count].phase != DAE_EXECUTE)
			continue;
		by_usage_nj += usage[count].energy_nj;
		for (ssize_t i = 0; i < nr_steps; i++)
			if (steps[i].domain == usage[count].domain &&
			    steps[i].khz == usage[count].khz)
				expected_nj += usage[count].time_ns * steps[i].active_uw / 1000000;
	}
	CHECK_EQ(by_usage_nj, totals.energy_nj[DAE_EXECUTE]);
	CHECK_EQ(expected_nj, by_usage_nj);
	free(usage);
	free(steps);
	free(tasks);
}

TIMED_TEST(each_clock_is_somewhere_all_the_time)
{
	int scope = open_scope(DAE_SCOPE_THREAD, 0);
	struct dae_usage *usage;
	uint64_t ns = 0;
	ssize_t count;

	spin_5_ms();
	sleep_ns(50 * MS);
	count = dae_query_all(scope, DAE_QUERY_IDLE, &usage, sizeof(*usage));
	while (count-- > 0)
		ns += usage[count].time_ns;
	CHECK_NEAR(ns, totals_of(scope).elapsed_ns * query_info().nr_domains, 5);
	free(usage);
}

TIMED_TEST(a_cgroup_scope_follows_its_tasks_in_and_out)
{
	const char *cgroup;
	int scope;

	require_machine();
	cgroup = make_cgroup();
	scope = open_scope(DAE_SCOPE_CGROUP, open(cgroup, O_RDONLY | O_DIRECTORY));
	spin_5_ms();
	dae_tag(DAE_NONE);
	join_cgroup(cgroup, getpid());
	CHECK_SOON(dae_query(scope, DAE_QUERY_TASKS, NULL, sizeof(struct dae_task_stats), 0) == 1,
		   100 * MS);
	in_child(spin_5_ms);
	spin_5_ms();
	dae_tag(DAE_NONE);
	join_cgroup(CGROUP_DIR, getpid());
	sleep_ns(20 * MS);
	spin_5_ms();
	CHECK_NEAR(execute_ns(scope), 10 * MS, 30);
}

TIMED_TEST(frames_are_counted_for_the_thread_and_its_scopes)
{
	int scope = open_scope(DAE_SCOPE_PROCESS, 0);

	for (int frame = 0; frame < 200; frame++) {
		CHECK_EQ(dae_frame_begin(20000), 0);
		sleep_ns(frame == 7 ? 40 * MS : frame % 50 ? 100 * US : 10 * MS);
		CHECK_EQ(dae_frame_end(), frame == 7);
	}
	for (int i = 0; i < 2; i++) {
		struct dae_totals totals = totals_of(i ? scope : DAE_SELF);

		CHECK_EQ(totals.frames, 200);
		CHECK_EQ(totals.late_frames, 1);
		CHECK_NEAR(totals.frame_p99_ns, 11 * MS, 10);
		CHECK_GE(totals.frame_energy_nj, 1);
	}
}

static void tag_and_leave(void)
{
	dae_tag(DAE_ACCESS);
}

TEST(nothing_is_left_of_threads_that_exit_in_mid_phase)
{
	unsigned int before;

	require_machine();
	sleep_ns(50 * MS);
	before = query_info().nr_tasks;
	for (int i = 0; i < 30; i++) {
		in_thread(tag_and_leave);
		in_child(tag_and_leave);
	}
	CHECK_SOON(query_info().nr_tasks == before, 500 * MS);
}

TEST(a_thread_is_in_a_limited_number_of_scopes)
{
	int opened = 0, scope;

	require_machine();
	while ((scope = dae_scope_open(DAE_SCOPE_THREAD, 0)) >= 0 && opened < 100)
		opened++;
	CHECK_EQ(scope, -EMLINK);
	CHECK_GE(opened, 8);
}

TEST(a_worker_of_io_uring_joins_the_scope)
{
	struct io_uring_params params = { .flags = IORING_SETUP_SQPOLL };
	struct dae_task_stats tasks[2];
	int scope;

	require_machine();
	scope = dae_scope_open(DAE_SCOPE_PROCESS, 0);
	if (syscall(SYS_io_uring_setup, 1, &params) < 0)
		test_skip("no io_uring");
	CHECK_EQ(dae_query(scope, DAE_QUERY_TASKS, tasks, sizeof(*tasks), 2), 2);
}
