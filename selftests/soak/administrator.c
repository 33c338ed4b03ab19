// SPDX-License-Identifier: MIT
/* Takes CPUs offline, and changes a cpuset and the governors. */
#include <signal.h>

#include "selftests/dae/helpers.h"
#include "soak.h"

#define GOVERNOR CPU_DIR "/cpu%d/cpufreq/scaling_governor"

const char *soak_cgroup;
static volatile sig_atomic_t stopped;

void prepare_administrator(void)
{
	char khz[24];

	soak_cgroup = make_cgroup();
	for (int i = 0; i < machine.nr_cpus; i++) {
		int cpu = nth_cpu(&machine.all, i);

		change_file("performance", GOVERNOR, cpu);
		change_file("1", CPU_DIR "/cpu%d/online", cpu);
	}
	snprintf(khz, sizeof(khz), "%ld", cpufreq_value(0, "cpuinfo_max_freq") / 3);
	change_file(khz, CPU_DIR "/cpu0/cpufreq/scaling_min_freq");
}

static void note_stop(int signal)
{
	stopped = signal;
}

static void set_online(int first, int count, const char *state)
{
	for (int i = first; i < first + count && i < machine.nr_cpus; i++)
		write_file(state, CPU_DIR "/cpu%d/online", nth_cpu(&machine.all, i));
}

void keep_administering(void)
{
	static const char *const governors[] = { "schedutil", "ondemand", "performance" };
	unsigned short seed[3] = { 7, 8, 9 };
	long turn;

	signal(SIGTERM, note_stop);
	for (turn = 0; !stopped; turn++) {
		int some = 1 + nrand48(seed) % (machine.nr_cpus - 1);
		cpu_set_t cpus = only_cpu(nth_cpu(&machine.all, some));

		CPU_SET(nth_cpu(&machine.all, nrand48(seed)), &cpus);
		write_file(cpu_list(&cpus), "%s/cpuset.cpus", soak_cgroup);
		write_file(governors[nrand48(seed) % 3], GOVERNOR,
			   nth_cpu(&machine.all, nrand48(seed)));
		/* Up to half of the CPUs, so that a whole cluster goes now and then. */
		if (turn % 8 == 0)
			set_online(some, 1 + nrand48(seed) % (machine.nr_cpus / 2), "0");
		else if (turn % 8 == 2)
			set_online(1, machine.nr_cpus, "1");
		sleep_ns(300 * MS);
	}
	set_online(1, machine.nr_cpus, "1");
	test_note("%ld changes of cpuset and governor, %ld of them with hotplug", turn, turn / 8);
}
