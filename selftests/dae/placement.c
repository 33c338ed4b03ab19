// SPDX-License-Identifier: MIT
/* Where threads run, and that the user's masks hold, under whichever mechanism is in use. */
#include "helpers.h"

static void check_user_mask(const cpu_set_t *expected)
{
	cpu_set_t mask;

	CHECK(!sched_getaffinity(0, sizeof(mask), &mask));
	CHECK(CPU_EQUAL(&mask, expected));
}

static void check_stays_in(const cpu_set_t *allowed)
{
	for (int i = 0; i < 10; i++) {
		CHECK_GE(dae_tag(DAE_ACCESS + i % 2), 0);
		CHECK(CPU_ISSET(sched_getcpu(), allowed));
		work(300 * US);
		CHECK(CPU_ISSET(sched_getcpu(), allowed));
	}
	CHECK_GE(dae_tag(DAE_NONE), 0);
	CHECK(real_mask_is(gettid(), allowed));
}

static void work_for(int64_t ns)
{
	for (int64_t end_ns = now_ns() + ns; now_ns() < end_ns;)
		work(ns / 8);
}

TEST(strict_phases_of_2_ms_start_in_their_class)
{
	int placed[DAE_NR_PHASES] = { }, rounds = 200;

	require_strict_classes();
	for (int round = 0; round < rounds; round++) {
		dae_tag(DAE_ACCESS);
		placed[DAE_ACCESS] += my_class() == 0;
		work_for(2 * MS);
		dae_tag(DAE_EXECUTE);
		placed[DAE_EXECUTE] += my_class() == machine.biggest;
		work_for(2 * MS);
	}
	test_note("%s: access %d of %d, execute %d of %d",
		  dae_mechanism_name(dae_prctl(DAE_PR_GET_MECHANISM)), placed[DAE_ACCESS], rounds,
		  placed[DAE_EXECUTE], rounds);
	CHECK_GE(placed[DAE_ACCESS], rounds * 99 / 100);
	CHECK_GE(placed[DAE_EXECUTE], rounds * 99 / 100);
}

TEST(a_long_busy_access_phase_stays_small)
{
	require_strict_classes();
	dae_tag(DAE_ACCESS);
	for (int i = 0; i < 50; i++) {
		work(MS);
		CHECK_EQ(my_class(), 0);
	}
	check_user_mask(&machine.all);
	check_stays_in(&machine.all);
}

TEST(a_mask_set_before_tagging_holds)
{
	require_strict_classes();
	for (int class_id = 0; class_id < machine.nr_classes; class_id++) {
		CHECK(!sched_setaffinity(0, sizeof(cpu_set_t), &machine.classes[class_id]));
		check_stays_in(&machine.classes[class_id]);
	}
}

TEST(a_mask_that_spans_classes_is_used_and_kept)
{
	cpu_set_t two;

	require_strict_classes();
	two = only_cpu(nth_cpu(&machine.classes[0], 1));
	CPU_SET(nth_cpu(&machine.classes[machine.biggest], 1), &two);
	dae_tag(DAE_EXECUTE);
	CHECK(!sched_setaffinity(0, sizeof(two), &two));
	dae_tag(DAE_ACCESS);
	CHECK_EQ(my_class(), 0);
	check_user_mask(&two);
	check_stays_in(&two);
}

TEST(a_mask_equal_to_ours_holds)
{
	require_strict_classes();
	dae_tag(DAE_ACCESS);
	CHECK(!sched_setaffinity(0, sizeof(cpu_set_t), &machine.classes[0]));
	check_stays_in(&machine.classes[0]);
}

TEST(a_cpuset_equal_to_our_mask_holds)
{
	const char *cgroup;

	require_strict_classes();
	cgroup = make_cgroup();
	join_cgroup(cgroup, getpid());
	dae_tag(DAE_ACCESS);
	CHECK(write_file(cpu_list(&machine.classes[0]), "%s/cpuset.cpus", cgroup));
	check_stays_in(&machine.classes[0]);

	/* And a wider one is used at once. */
	dae_tag(DAE_EXECUTE);
	CHECK(write_file(cpu_list(&machine.all), "%s/cpuset.cpus", cgroup));
	CHECK_SOON(my_class() == machine.biggest, 100 * MS);
}

static void has_the_whole_machine(void)
{
	CHECK(real_mask_is(gettid(), &machine.all));
	CHECK_EQ(dae_prctl(DAE_PR_GET_PHASE), DAE_NONE);
}

TEST(children_and_threads_get_the_users_mask)
{
	require_strict_classes();
	for (int phase = DAE_ACCESS; phase <= DAE_EXECUTE; phase++) {
		dae_tag(phase);
		in_child(has_the_whole_machine);
		in_thread(has_the_whole_machine);
	}
}

static void steer_the_parent_on_and_off(void)
{
	for (int turn = 0; turn < 50; turn++) {
		int scope = dae_scope_open(DAE_SCOPE_THREAD, getppid());

		CHECK_EQ(dae_scope_prctl(scope, DAE_PR_SET_STRICT, 1), 0);
		CHECK_EQ(dae_scope_prctl(scope, DAE_PR_SET_PHASE, DAE_ACCESS), DAE_NONE);
		sleep_ns(turn % 7 * 300 * US);
		close(scope);
		sleep_ns(MS);
	}
	_exit(EXIT_SUCCESS);
}

/* With many pages to map, a fork copies the mask long before it ends. */
TEST(a_child_gets_the_users_mask_if_steering_ends_during_the_fork)
{
	size_t size = 32 << 20;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pid_t steerer;
	int status;

	require_machine();
	require_classes();
	CHECK(pages != MAP_FAILED);
	madvise(pages, size, MADV_NOHUGEPAGE);
	memset(pages, 1, size);
	steerer = fork();
	if (!steerer)
		steer_the_parent_on_and_off();
	while (!waitpid(steerer, &status, WNOHANG))
		in_child(has_the_whole_machine);
	CHECK_EQ(status, 0);
}

TEST(a_new_program_gets_the_users_mask)
{
	int started[2];
	pid_t child;
	char byte;

	require_machine();
	require_classes();
	CHECK(!pipe(started));
	child = fork();
	if (!child) {
		dup2(started[1], STDOUT_FILENO);
		dae_prctl(DAE_PR_SET_STRICT, 1);
		dae_tag(DAE_ACCESS);
		execlp("sh", "sh", "-c", "echo; exec sleep 60", NULL);
		_exit(EXIT_FAILURE);
	}
	CHECK_EQ(read(started[0], &byte, 1), 1);
	CHECK(real_mask_is(child, &machine.all));
}

TEST(a_pin_fixes_the_cpus_of_a_region)
{
	int region = dae_region("pinned", DAE_ACCESS), cpu;
	cpu_set_t one;

	require_machine();
	cpu = nth_cpu(&machine.classes[machine.biggest], 1);
	one = only_cpu(cpu);
	CHECK_EQ(dae_pin(region, sizeof(one), &one, 0), 0);
	for (int i = 0; i < 20; i++) {
		dae_enter(region);
		CHECK_EQ(sched_getcpu(), cpu);
		dae_tag(DAE_NONE);
		CHECK(real_mask_is(gettid(), &machine.all));
	}
	CHECK_EQ(region_stats(DAE_SELF, "pinned", DAE_ACCESS).reason, DAE_REASON_PINNED);

	dae_enter(region);
	CHECK_EQ(dae_pin(region, 0, NULL, 0), 0);
	CHECK_THAT(region_stats(DAE_SELF, "pinned", DAE_ACCESS).reason, !=, DAE_REASON_PINNED);
	CPU_ZERO(&one);
	CHECK_EQ(dae_pin(region, sizeof(one), &one, 0), -EINVAL);
}

static bool all_in_class(struct worker *workers, int count, int class_id)
{
	while (count--)
		if (worker_class(&workers[count]) != class_id)
			return false;
	return true;
}

TEST(one_call_tags_a_whole_team)
{
	struct worker *team = workers_new(3);

	require_machine();
	require_classes();
	workers_start(team, 2);
	CHECK_EQ(dae_process_prctl(DAE_PR_SET_STRICT, 1), 0);
	CHECK_EQ(dae_tag_process(DAE_ACCESS), DAE_NONE);
	workers_start(team + 2, 1);
	CHECK_SOON(all_in_class(team, 3, 0), 200 * MS);
	CHECK_EQ(dae_tag_process(DAE_EXECUTE), DAE_ACCESS);
	CHECK_SOON(all_in_class(team, 3, machine.biggest), 200 * MS);
	CHECK_EQ(dae_tag_process(DAE_NONE), DAE_EXECUTE);
	for (int i = 0; i < 3; i++)
		CHECK(real_mask_is(team[i].tid, &machine.all));
	workers_stop(team, 3);
}

TEST(closing_a_scope_restores_its_members)
{
	struct worker *hog = workers_new(1);
	int scope;

	require_machine();
	require_classes();
	workers_start(hog, 1);
	scope = dae_scope_open(DAE_SCOPE_THREAD, hog->tid);
	CHECK_EQ(dae_scope_prctl(scope, DAE_PR_SET_STRICT, 1), 0);
	CHECK_EQ(dae_scope_prctl(scope, DAE_PR_SET_PHASE, DAE_ACCESS), DAE_NONE);
	CHECK_SOON(worker_class(hog) == 0, 100 * MS);
	close(scope);
	CHECK(real_mask_is(hog->tid, &machine.all));
	workers_stop(hog, 1);
}

TIMED_TEST(under_overload_no_core_idles)
{
	struct worker *workers;
	unsigned int move_ns;
	int count;

	require_machine();
	move_ns = query_info().move_ns;
	count = machine.nr_cpus + 2;
	workers = workers_new(count);
	for (int i = 0; i < count; i++)
		workers[i] =
			(struct worker){ .tagging = TAG_BOTH, .lenient = true, .burst_ns = 3 * MS };
	workers_start(workers, count);
	sleep_ns(100 * MS);
	CHECK_GE(total_share(workers, count, 300 * MS), machine.nr_cpus * 930);
	workers_stop(workers, count);
	/* Waiting for a CPU must not pass for the cost of a move. */
	CHECK_LE(query_info().move_ns, 3 * move_ns);
}

TEST(masks_that_change_all_the_time_end_as_last_set)
{
	struct worker *workers = workers_new(2);
	unsigned short seed[3] = { 7, 8, 9 };
	cpu_set_t mask;

	require_machine();
	workers[0] = (struct worker){ .tagging = TAG_BOTH, .burst_ns = 20 * US };
	workers_start(workers, 1);
	for (int round = 0; round < 300; round++) {
		cpu_set_t real, outside;

		mask = only_cpu(nth_cpu(&machine.all, nrand48(seed)));
		for (int extra = nrand48(seed) % 4; extra; extra--)
			CPU_SET(nth_cpu(&machine.all, nrand48(seed)), &mask);
		CHECK(!sched_setaffinity(workers->tid, sizeof(mask), &mask));
		sleep_ns(nrand48(seed) % (200 * US));
		real = real_mask(workers->tid);
		CPU_OR(&outside, &real, &mask);
		CHECK(CPU_EQUAL(&outside, &mask));
		CHECK(!sched_getaffinity(workers->tid, sizeof(real), &real));
		CHECK(CPU_EQUAL(&real, &mask));
	}
	workers_stop(workers, 1);
}
