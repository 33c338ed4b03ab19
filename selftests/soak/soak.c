// SPDX-License-Identifier: MIT
/*
 * Everything at once, for long. The module and the scheduler are loaded and
 * unloaded in rounds, beside load, hotplug and an administrator.
 */
#include <signal.h>
#include <sys/stat.h>

#include "selftests/faults/reload.h"
#include "soak.h"

#define KMEMLEAK	"/sys/kernel/debug/kmemleak"
#define BACKGROUND	CGROUP_DIR "/dae-soak-background"
#define PATIENCE_NS	(120000 * MS)
#define NR_SENTINELS	3
#define SHOW_COMPLAINTS	\
	"while read -r l; do case $l in *running|*stopped:*) ;; *) echo \"# $l\"; esac; done"

static long setting(const char *name, long usual)
{
	const char *text = getenv(name);

	return text ? atol(text) : usual;
}

static pid_t spawn(void (*body)(void))
{
	pid_t child = fork();

	CHECK_GE(child, 0);
	if (!child) {
		body();
		_exit(EXIT_SUCCESS);
	}
	return child;
}

/* It must have lasted until now. */
static void stop(pid_t child, int signal)
{
	int status;

	CHECK_EQ(waitpid(child, &status, WNOHANG), 0);
	CHECK(!kill(child, signal));
	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK(!status || (WIFSIGNALED(status) && WTERMSIG(status) == signal));
}

static void run_stress_ng(void)
{
	join_cgroup(BACKGROUND, 0);
	execlp("stress-ng", "stress-ng", "--quiet", "--temp-path", "/tmp", "--timeout", "0",
	       "--cpu", "1", "--cpu-load", "10", "--vm", "1", "--vm-bytes", "2M", "--vm-hang", "2",
	       NULL);
	test_fail(__FILE__, __LINE__, "cannot run stress-ng: %m");
}

static void doze(void)
{
	for (;;)
		sleep_ns(50 * MS);
}

static void switch_off_and_on(void)
{
	CHECK_EQ(dae_prctl(DAE_PR_SET_SYSTEM_ENABLED, 0), 0);
	sleep_ns(10 * MS);
	CHECK_EQ(dae_prctl(DAE_PR_SET_SYSTEM_ENABLED, 1), 0);
}

/* Under KASAN in an emulator, the verifier takes seconds alone, and minutes among busy tasks. */
static pid_t start_scheduler_in_peace(int log_fd)
{
	pid_t loader;

	CHECK(write_file("1", BACKGROUND "/cgroup.freeze"));
	loader = start_scheduler(log_fd);
	CHECK(write_file("0", BACKGROUND "/cgroup.freeze"));
	return loader;
}

/* The scheduler ends under live clients, or they under it. Now and then it starts under them. */
static void run_round(int round, int64_t length_ns, FILE *loader_log)
{
	static void (*const clients[])(void) = {
		keep_tagging, keep_forking, keep_calling_at_random, keep_steering_everything,
	};
	enum { NR_CLIENTS = sizeof(clients) / sizeof(clients[0]) };
	int64_t end_ns = now_ns() + length_ns;
	pid_t pids[NR_CLIENTS], loader = 0;

	round_number = round;
	if (loader_log && round % 25 != 12)
		loader = start_scheduler_in_peace(fileno(loader_log));
	for (int i = 0; i < NR_CLIENTS; i++) {
		pids[i] = spawn(clients[i]);
		if (loader_log && !loader)
			loader = start_scheduler(fileno(loader_log));
	}
	do {
		sleep_ns(length_ns / 4 > 30 * MS ? length_ns / 4 : 30 * MS);
		in_child(switch_off_and_on);
	} while (now_ns() < end_ns);

	CHECK(!loader || scheduler_running());
	for (int i = 0; i <= NR_CLIENTS; i++) {
		if (loader && i == round % (NR_CLIENTS + 1))
			stop(loader, round % 3 ? SIGKILL : SIGTERM);
		if (i < NR_CLIENTS)
			stop(pids[i], SIGKILL);
	}
	CHECK_SOON(unload_module(), PATIENCE_NS);
	CHECK_EQ(load_module(), 0);
}

static void check_no_leak(void)
{
	if (access(KMEMLEAK, F_OK)) {
		test_note("the kernel has no kmemleak, so leaks go unseen");
		return;
	}
	/* An object is reported once it is 5 s old, and two scans have found it unchanged. */
	sleep_ns(6000 * MS);
	CHECK(write_file("scan", KMEMLEAK) && write_file("scan", KMEMLEAK));
	if (*read_file(KMEMLEAK)) {
		CHECK(!system("head -n 100 " KMEMLEAK " | sed 's/^/# /'"));
		test_fail(__FILE__, __LINE__, "kmemleak has found leaks");
	}
}

struct limits {
	long khz[CPU_SETSIZE][2];
};

static struct limits read_limits(void)
{
	struct limits limits = { };

	for (int i = 0; i < machine.nr_cpus; i++) {
		limits.khz[i][0] = cpufreq_value(nth_cpu(&machine.all, i), "scaling_min_freq");
		limits.khz[i][1] = cpufreq_value(nth_cpu(&machine.all, i), "scaling_max_freq");
	}
	return limits;
}

static bool limits_are(const struct limits *limits)
{
	struct limits now = read_limits();

	return !memcmp(&now, limits, sizeof(now));
}

TEST(soak)
{
	long seconds = setting("DAE_SOAK_SECONDS", 1200), rounds = setting("DAE_SOAK_ROUNDS", 500);
	long every = setting("DAE_SOAK_SCHEDULER_EVERY", 1), with_scheduler = 0;
	pid_t sentinels[NR_SENTINELS], stress, administrator;
	cpu_set_t masks[NR_SENTINELS];
	struct limits limits;
	FILE *loader_log = NULL;
	int64_t began_ns;

	test_require_opt_in("soak");
	require_reloading();
	CHECK(!sched_getaffinity(0, sizeof(machine.all), &machine.all));
	machine.nr_cpus = CPU_COUNT(&machine.all);
	if (machine.nr_cpus < 4)
		test_skip("too few CPUs");
	prepare_administrator();
	sleep_ns(100 * MS);
	limits = read_limits();
	/* Any CPU, one CPU, and two that are far apart. The first never goes offline. */
	for (int i = 0; i < NR_SENTINELS; i++) {
		masks[i] = i ? only_cpu(nth_cpu(&machine.all, 0)) : machine.all;
		if (i == 2)
			CPU_SET(nth_cpu(&machine.all, machine.nr_cpus - 1), &masks[i]);
		sentinels[i] = spawn(doze);
		CHECK(!sched_setaffinity(sentinels[i], sizeof(masks[i]), &masks[i]));
	}

	if (!access("/sys/kernel/sched_ext", F_OK))
		loader_log = popen(SHOW_COMPLAINTS, "we");
	test_remove_at_end(BACKGROUND);
	CHECK(!mkdir(BACKGROUND, 0755));
	stress = spawn(run_stress_ng);
	administrator = spawn(keep_administering);
	join_cgroup(BACKGROUND, administrator);
	began_ns = now_ns();
	for (long round = 0; round < rounds; round++) {
		int64_t left_ns = began_ns + seconds * 1000 * MS - now_ns();
		FILE *log = round % every ? NULL : loader_log;

		with_scheduler += !!log;
		test_set_timeout(600 + seconds / rounds);
		run_round(round, left_ns / (rounds - round), log);
		if (!((round + 1) % 25) || round == rounds - 1)
			test_note("%ld rounds, %ld with the scheduler, in %lld s", round + 1,
				  with_scheduler, (now_ns() - began_ns) / (1000 * MS));
	}
	stop(administrator, SIGTERM);
	stop(stress, SIGINT);

	CHECK_SOON(limits_are(&limits), PATIENCE_NS);
	for (int i = 0; i < NR_SENTINELS; i++)
		CHECK(real_mask_is(sentinels[i], &masks[i]));
	CHECK_SOON(unload_module(), PATIENCE_NS);
	check_no_leak();
}
