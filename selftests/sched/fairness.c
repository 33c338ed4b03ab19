// SPDX-License-Identifier: MIT
/* Who gets how much of the CPUs, and how soon. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "selftests/lib/fixture.h"

#define CGROUP		CGROUP_DIR "/dae-selftest"

static cpu_set_t one_big_cpu(int n)
{
	return only_cpu(nth_cpu(&machine.classes[machine.biggest], n));
}

/* Nice 5 weighs 335 to nice 0's 1024. A hog elsewhere, whose time runs faster, changes nothing. */
TIMED_TEST(shares_follow_weights)
{
	struct worker hogs[4] = { [2].nice = 5 };
	int shares[4];

	use_scheduler();
	for (int i = 0; i < 3; i++)
		hogs[i].cpus = one_big_cpu(0);
	CPU_XOR(&hogs[3].cpus, &machine.all, &hogs[0].cpus);
	workers_start(hogs, 4);
	measure_shares(hogs, 4, 600 * MS, shares);
	CHECK_LE(abs(shares[0] - 430), 25);
	CHECK_LE(abs(shares[1] - 430), 25);
	CHECK_LE(abs(shares[2] - 140), 25);
}

TIMED_TEST(three_hogs_take_turns_on_two_cpus)
{
	struct worker hogs[3] = {};
	cpu_set_t first, second;
	int shares[3];

	use_scheduler();
	first = one_big_cpu(0);
	second = one_big_cpu(1);
	if (CPU_EQUAL(&first, &second))
		test_skip("only one big core");
	for (int i = 0; i < 3; i++)
		CPU_OR(&hogs[i].cpus, &first, &second);
	workers_start(hogs, 3);
	measure_shares(hogs, 3, 1000 * MS, shares);
	for (int i = 0; i < 3; i++)
		CHECK_LE(abs(shares[i] - 667), 80);
}

/* By weight alone it would wait for more than half a minute. */
TIMED_TEST(the_lightest_task_does_not_starve)
{
	struct worker hogs[] = { { .nice = 19 }, { .nice = -20, .burst_ns = 5 * MS } };
	int shares[2];

	use_scheduler();
	hogs[0].cpus = one_big_cpu(0);
	hogs[1].cpus = hogs[0].cpus;
	workers_start(hogs, 2);
	measure_shares(hogs, 2, 2000 * MS, shares);
	CHECK_GE(shares[0], 2);
	CHECK_LE(shares[0], 30);
	CHECK_LE(hogs[0].longest_gap_ns, 1000 * MS);
}

static void pass_a_byte_for_ever(int from, int to, const cpu_set_t *cpus)
{
	char byte = 0;

	CHECK(!sched_setaffinity(0, sizeof(*cpus), cpus) && !setpriority(PRIO_PROCESS, 0, -20));
	while (read(from, &byte, 1) == 1) {
		work(500 * US);
		CHECK_EQ(write(to, &byte, 1), 1);
	}
	_exit(EXIT_FAILURE);
}

TIMED_TEST(the_lightest_task_gets_past_tasks_that_block_early)
{
	struct worker hog = { .nice = 19 };
	int pipes[2][2];

	use_scheduler();
	hog.cpus = one_big_cpu(0);
	CHECK(!pipe(pipes[0]) && !pipe(pipes[1]));
	for (int i = 0; i < 2; i++)
		if (!fork())
			pass_a_byte_for_ever(pipes[i][0], pipes[!i][1], &hog.cpus);
	workers_start(&hog, 1);
	CHECK_EQ(write(pipes[0][1], "", 1), 1);
	sleep_ns(1000 * MS);
	workers_reset(&hog, 1);
	CHECK_SOON(hog.bursts, 1000 * MS);
}

TIMED_TEST(sleeping_earns_no_more_than_a_slice)
{
	struct worker workers[] = { {}, { .burst_ns = 100 * MS, .sleep_ns = 100 * MS } };

	use_scheduler();
	workers[0].cpus = one_big_cpu(0);
	workers[1].cpus = workers[0].cpus;
	workers_start(workers, 2);
	sleep_ns(100 * MS);
	workers_reset(workers, 2);
	sleep_ns(500 * MS);
	CHECK_LE(workers[0].longest_gap_ns, 25 * MS);
}

TIMED_TEST(a_waking_task_preempts_hogs)
{
	struct worker light = { .burst_ns = 20 * US, .sleep_ns = 3 * MS }, *hogs;

	use_scheduler();
	hogs = workers_new(2 * machine.nr_cpus);
	workers_start(hogs, 2 * machine.nr_cpus);
	workers_start(&light, 1);
	sleep_ns(300 * MS);
	/* Waiting for the end of a slice each time would halve this. */
	CHECK_GE(light.bursts, 85);
}

/* Writing stat_refresh runs a work item on every CPU, and waits for them. */
TIMED_TEST(per_cpu_kworkers_run_in_time)
{
	struct worker *hogs;
	int slow = 0;

	use_scheduler();
	if (access("/proc/sys/vm/stat_refresh", W_OK))
		test_skip("no /proc/sys/vm/stat_refresh");
	hogs = workers_new(3 * machine.nr_cpus);
	for (int i = 0; i < 3 * machine.nr_cpus; i++)
		hogs[i].nice = -10;
	workers_start(hogs, 3 * machine.nr_cpus);
	CHECK(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	for (int i = 0; i < 20; i++) {
		int64_t start_ns = now_ns();

		write_file("1", "/proc/sys/vm/stat_refresh");
		slow += now_ns() - start_ns > 2 * MS;
		sleep_ns(7 * MS);
	}
	CHECK_LE(slow, 1);
}

/* All start on one CPU, so the others must come for them. */
TIMED_TEST(no_core_idles_while_work_waits)
{
	struct worker *hogs;

	use_scheduler();
	hogs = workers_new(machine.nr_cpus);
	for (int i = 0; i < machine.nr_cpus; i++)
		hogs[i].cpus = one_big_cpu(0);
	workers_start(hogs, machine.nr_cpus);
	for (int i = 0; i < machine.nr_cpus; i++)
		CHECK(!sched_setaffinity(hogs[i].tid, sizeof(machine.all), &machine.all));
	sleep_ns(20 * MS);
	CHECK_GE(total_share(hogs, machine.nr_cpus, 200 * MS), 970 * machine.nr_cpus);
}

TIMED_TEST(tagged_overload_fills_every_core)
{
	struct worker *workers;
	int count;

	use_scheduler();
	count = 2 * machine.nr_cpus;
	workers = workers_new(count);
	for (int i = 0; i < count; i++)
		workers[i] = (struct worker){ .tagging = TAG_BOTH, .lenient = true,
					      .burst_ns = 3 * MS };
	workers_start(workers, count);
	CHECK_GE(total_share(workers, count, 400 * MS), 950 * machine.nr_cpus);
	for (int i = 0; i < count; i++)
		CHECK_GE(workers[i].bursts, 3);
}

/* The limit is on the parent of the process's own group. */
static void enter_limited_cgroup(const char *cpu_max)
{
	if (!enable_controller("cpu"))
		test_skip("no cgroup2 cpu controller");
	test_remove_at_end(CGROUP);
	test_remove_at_end(CGROUP "/inner");
	CHECK(!mkdir(CGROUP, 0755) && !mkdir(CGROUP "/inner", 0755));
	if (!write_file(cpu_max, CGROUP "/cpu.max"))
		test_skip("no cpu.max");
	CHECK(write_file("+cpu", CGROUP "/cgroup.subtree_control"));
	CHECK(write_file("0", CGROUP "/inner/cgroup.procs"));
}

TIMED_TEST(a_crowd_beyond_its_quota_starves_nobody)
{
	enum { CROWD = 400 };
	struct worker *crowd = workers_new(CROWD), bystander = { };
	int ready[2];
	char byte;

	use_scheduler();
	bystander.cpus = only_cpu(nth_cpu(&machine.all, 0));
	CHECK(!pipe(ready));
	if (!fork()) {
		for (int i = 0; i < CROWD; i++)
			crowd[i].cpus = bystander.cpus;
		workers_start(crowd, CROWD);
		enter_limited_cgroup("10000 50000");
		CHECK_EQ(write(ready[1], "", 1), 1);
		pause();
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) != 1)
		test_skip("no CPU quotas");
	workers_start(&bystander, 1);
	sleep_ns(4000 * MS);
	CHECK_GE(total_share(&bystander, 1, 1000 * MS), 250);
}

/* The caller takes the worker's CPU in real time. Returns how long the worker ran meanwhile. */
static int64_t ran_beside_intruder_ns(struct worker *worker, int64_t ns)
{
	cpu_set_t cpu = only_cpu(worker->cpu);
	int64_t before_ns;

	CHECK(!sched_setaffinity(0, sizeof(cpu), &cpu));
	before_ns = worker_cpu_ns(worker);
	for (int64_t end_ns = now_ns() + ns; now_ns() < end_ns;)
		work(MS);
	return worker_cpu_ns(worker) - before_ns;
}

static void become_real_time(void)
{
	CHECK(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
}

TIMED_TEST(a_throttled_task_leaves_a_real_time_hog)
{
	struct worker throttled = { };

	test_require_opt_in("disruption");
	use_scheduler();
	enter_limited_cgroup("5000 50000");
	workers_start(&throttled, 1);
	become_real_time();
	for (int round = 0; round < 5; round++) {
		sleep_ns(110 * MS);
		CHECK_GE(ran_beside_intruder_ns(&throttled, 200 * MS), 8 * MS);
	}
}

TIMED_TEST(a_task_leaves_a_real_time_hog_for_the_one_cpu_that_it_may_use)
{
	struct worker hog = { };

	test_require_opt_in("disruption");
	use_scheduler();
	require_classes();
	hog.cpus = one_big_cpu(0);
	CPU_SET(nth_cpu(&machine.classes[0], CPU_COUNT(&machine.classes[0]) - 1), &hog.cpus);
	workers_start(&hog, 1);
	become_real_time();
	sleep_ns(200 * MS);
	CHECK_GE(ran_beside_intruder_ns(&hog, 100 * MS), 60 * MS);
}

TIMED_TEST(a_cpu_quota_holds)
{
	struct worker workers[] = {
		{}, { .tagging = TAG_BOTH }, { .burst_ns = 50 * US, .sleep_ns = 100 * US },
	};

	use_scheduler();
	enter_limited_cgroup("10000 50000");
	workers_start(workers, 3);
	sleep_ns(100 * MS);
	CHECK_LE(abs(total_share(workers, 3, 1000 * MS) - 200), 25);

	CHECK(write_file("max", CGROUP "/cpu.max"));
	sleep_ns(100 * MS);
	CHECK_GE(total_share(workers, 1, 100 * MS), 700);
}
