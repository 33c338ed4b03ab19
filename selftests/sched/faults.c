// SPDX-License-Identifier: MIT
/* What has stalled or ejected other schedulers. These hold with or without -icount. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/filter.h>

#include "selftests/lib/fixture.h"

#define PATIENCE_NS	(4000 * MS)

/* Of every kind, and more than there are CPUs. */
static struct worker *start_crowd(int *count)
{
	struct worker *crowd;

	*count = machine.nr_cpus + 4;
	crowd = workers_new(*count);
	for (int i = 0; i < *count; i++)
		crowd[i] = (struct worker){
			.tagging = i % 4,
			.lenient = i % 8 >= 4,
			.sleep_ns = i % 3 ? 0 : MS,
			.burst_ns = MS,
		};
	workers_start(crowd, *count);
	return crowd;
}

static void check_all_advance(struct worker *crowd, int count)
{
	workers_reset(crowd, count);
	for (int i = 0; i < count; i++)
		CHECK_SOON(crowd[i].bursts >= 2, PATIENCE_NS);
}

TEST(affinity_storm)
{
	unsigned int seed = 1;
	struct worker *crowd;
	int count;

	use_scheduler();
	crowd = start_crowd(&count);
	for (int round = 0; round < 600; round++) {
		cpu_set_t set = {};

		for (int n = rand_r(&seed) % 3; n >= 0; n--)
			CPU_SET(nth_cpu(&machine.all, rand_r(&seed)), &set);
		CHECK(!sched_setaffinity(crowd[rand_r(&seed) % count].tid, sizeof(set), &set));
		if (round % 8 == 0)
			sleep_ns(200 * US);
	}
	check_all_advance(crowd, count);

	/* No CPU may have been lost to a task that was sent there and never came. */
	workers_stop(crowd, count);
	crowd = workers_new(machine.nr_cpus);
	workers_start(crowd, machine.nr_cpus);
	CHECK_SOON(total_share(crowd, machine.nr_cpus, 50 * MS) > 1000 * machine.nr_cpus - 700,
		   PATIENCE_NS);
}

TEST(policy_and_nice_storm)
{
	static const int policies[] = { SCHED_OTHER, SCHED_BATCH, SCHED_IDLE, SCHED_RR };
	unsigned int seed = 2;
	struct worker *crowd;
	int count;

	test_require_opt_in("disruption");
	use_scheduler();
	crowd = start_crowd(&count);
	CHECK(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 2 }));
	for (int round = 0; round < 400 + count; round++) {
		int policy = round < 400 ? policies[rand_r(&seed) % 4] : SCHED_OTHER;
		pid_t tid = crowd[round % count].tid;

		CHECK(!sched_setscheduler(tid, policy,
					  &(struct sched_param){ policy == SCHED_RR }));
		CHECK(!setpriority(PRIO_PROCESS, tid, round < 400 ? rand_r(&seed) % 20 - 10 : 0));
		sleep_ns(100 * US);
	}
	check_all_advance(crowd, count);
}

TEST(fork_and_exit_storm)
{
	struct worker *crowd;
	int count, status;

	use_scheduler();
	crowd = start_crowd(&count);
	for (int round = 0; round < 10; round++) {
		for (int i = 0; i < 8; i++)
			if (!fork())
				_exit(dae_tag(i % 2 ? DAE_ACCESS : DAE_EXECUTE) || sched_yield());
		for (int i = 0; i < 8; i++)
			CHECK(wait(&status) > 0 && !status);
	}
	check_all_advance(crowd, count);
}

/* The kernel runs a socket filter with migration disabled and preemption on. */
static void *receive_through_filter(void *stop)
{
	static struct sock_filter code[1000];
	struct sock_fprog program = { 1000, code };
	int pair[2];
	char byte;

	for (int i = 0; i < 999; i++)
		code[i] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 0);
	code[999] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, 1);
	CHECK(!socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
	CHECK(!setsockopt(pair[1], SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program)));
	while (!*(atomic_bool *)stop)
		CHECK(write(pair[0], "", 1) == 1 && read(pair[1], &byte, 1) == 1);
	return NULL;
}

/* Wakers that are bound to its CPUs preempt it in the filter, while other CPUs are idle. */
TEST(migration_disabled)
{
	atomic_bool stop = false;
	struct worker *wakers;
	pthread_t thread;

	use_scheduler();
	wakers = workers_new(machine.nr_cpus);
	for (int i = 0; i < machine.nr_cpus; i++)
		wakers[i] = (struct worker){
			.cpus = only_cpu(nth_cpu(&machine.all, i)),
			.burst_ns = 150 * US,
			.sleep_ns = 2 * MS,
		};
	workers_start(wakers, machine.nr_cpus);
	CHECK(!pthread_create(&thread, NULL, receive_through_filter, &stop));
	sleep_ns(100 * MS);
	stop = true;
	pthread_join(thread, NULL);
	check_all_advance(wakers, machine.nr_cpus);
}

static void check_escape_from_real_time_hog(int nr_hogs)
{
	struct worker *hogs = workers_new(nr_hogs), intruder = { .policy = SCHED_FIFO };

	workers_start(hogs, nr_hogs);
	sleep_ns(20 * MS);
	intruder.cpus = only_cpu(hogs[0].cpu);
	workers_start(&intruder, 1);
	for (int i = 0; i < 3; i++)
		check_all_advance(hogs, nr_hogs);
	workers_stop(&intruder, 1);
}

TEST(tasks_leave_a_real_time_hog_for_an_idle_cpu)
{
	test_require_opt_in("disruption");
	use_scheduler();
	check_escape_from_real_time_hog(1);
}

TEST(tasks_leave_a_real_time_hog_for_a_busy_cpu)
{
	test_require_opt_in("disruption");
	use_scheduler();
	check_escape_from_real_time_hog(machine.nr_cpus);
}

/* Returns how many CPUs it has switched. One has to stay. */
static int set_class_online(int class_id, const char *state)
{
	const cpu_set_t *cpus = &machine.classes[class_id];
	int switched = 0;

	for (int i = 0; i < CPU_COUNT(cpus) && switched < machine.nr_cpus - 1; i++)
		switched += change_file(state, CPU_DIR "/cpu%d/online", nth_cpu(cpus, i));
	return switched;
}

TEST(each_class_goes_offline_and_comes_back)
{
	struct worker *crowd, strict = { .tagging = TAG_BOTH };
	int count;

	test_require_opt_in("hotplug");
	use_scheduler();
	crowd = start_crowd(&count);
	for (int class_id = 0; class_id < machine.nr_classes; class_id++) {
		int nr_unplugged = set_class_online(class_id, "0");

		if (!nr_unplugged)
			test_skip("no CPU hotplug");
		check_all_advance(crowd, count);
		CHECK_EQ(set_class_online(class_id, "1"), nr_unplugged);
		check_all_advance(crowd, count);
	}
	workers_stop(crowd, count);
	workers_start(&strict, 1);
	CHECK_SOON(strict.bursts >= 20, PATIENCE_NS);
	CHECK_LE(strict.misplaced, 1);
}
