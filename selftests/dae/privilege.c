// SPDX-License-Identifier: MIT
/* What a user without privilege may see and change. */
#include <signal.h>
#include <sys/mount.h>

#include "helpers.h"

static pid_t roots_process;

static void as_nobody(void (*body)(void))
{
	roots_process = getpid();
	in_child_of_nobody(body);
}

static void is_refused(void)
{
	for (int type = DAE_SCOPE_THREAD; type <= DAE_SCOPE_TREE; type++)
		CHECK_EQ(dae_scope_open(type, roots_process), -EPERM);
	CHECK_EQ(dae_prctl(DAE_PR_SET_SYSTEM_ENABLED, 0), -EPERM);
	CHECK_EQ(dae_prctl(DAE_PR_GET_SYSTEM_ENABLED), 1);
	CHECK_EQ(dae_power_load("mine", 0, NULL, 0, 0), -EPERM);
	CHECK_EQ(dae_tag(DAE_ACCESS), DAE_NONE);
}

TEST(a_user_can_tag_but_not_touch_others)
{
	as_nobody(is_refused);
}

static void check_sees_only(pid_t pid)
{
	int scope = dae_scope_open(DAE_SCOPE_SYSTEM, 0);
	struct dae_task_stats tasks[2];

	CHECK_EQ(dae_query(scope, DAE_QUERY_TASKS, tasks, sizeof(*tasks), 2), 1);
	CHECK_EQ(tasks[0].tid, pid);
	CHECK_EQ(tasks[0].pid, pid);
}

static void sees_only_itself(void)
{
	check_sees_only(getpid());
}

TEST(a_user_sees_only_their_own_tasks)
{
	test_require_opt_in("disruption");
	as_nobody(sees_only_itself);
}

static void is_number_one(void)
{
	check_sees_only(1);
	CHECK_GE(dae_scope_open(DAE_SCOPE_PROCESS, 1), 0);
	CHECK_EQ(dae_scope_open(DAE_SCOPE_PROCESS, roots_process), -ESRCH);
}

static void starts_a_container(void)
{
	if (unshare(CLONE_NEWUSER | CLONE_NEWPID))
		test_skip("no user namespaces");
	in_child(is_number_one);
}

TEST(a_container_has_its_own_ids)
{
	as_nobody(starts_a_container);
}

static void cannot_reach_its_parent(void)
{
	if (unshare(CLONE_NEWUSER))
		test_skip("no user namespaces");
	CHECK_EQ(dae_scope_open(DAE_SCOPE_PROCESS, getppid()), -EPERM);
}

TEST(a_user_namespace_gives_no_reach_outside_it)
{
	require_machine();
	in_child(cannot_reach_its_parent);
}

TEST(a_saved_group_puts_a_task_out_of_reach)
{
	pid_t child;

	require_machine();
	require_root();
	child = fork();
	if (!child) {
		CHECK(!setresgid(NOBODY, NOBODY, 0) && !setresuid(NOBODY, NOBODY, NOBODY));
		raise(SIGSTOP);
		_exit(EXIT_SUCCESS);
	}
	CHECK_EQ(waitpid(child, NULL, WUNTRACED), child);
	roots_process = child;
	in_child_of_nobody(is_refused);
}

static void runs_without_the_device(void)
{
	CHECK(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	CHECK(!mount("none", "/dev", "tmpfs", 0, NULL));
	CHECK_EQ(dae_tag(DAE_ACCESS), DAE_NONE);
	CHECK_EQ(dae_prctl(DAE_PR_GET_MECHANISM), DAE_MECHANISM_NONE);
	CHECK_EQ(dae_scope_open(DAE_SCOPE_THREAD, 0), -ENODEV);
}

TEST(a_container_without_the_device_still_runs)
{
	test_require_module();
	require_root();
	in_child(runs_without_the_device);
}

static char setuid_copy[64];

static void loses_a_child_that_gains_privilege(void)
{
	int scope = dae_scope_open(DAE_SCOPE_TREE, 0);
	struct dae_task_stats tasks[2];
	pid_t child = fork();

	if (!child) {
		execl(setuid_copy, "dae-setuid", "wait", NULL);
		_exit(EXIT_FAILURE);
	}
	CHECK_SOON(dae_query(scope, DAE_QUERY_TASKS, tasks, sizeof(*tasks), 2) == 2 &&
		   tasks[1].tid == child && (tasks[1].flags & DAE_TASK_GONE), 1000 * MS);
	CHECK_EQ(waitpid(child, NULL, WNOHANG), 0);
}

/* The copy of this program that the test below makes only waits. */
static __attribute__((constructor)) void wait_if_copy(void)
{
	if (!strcmp(program_invocation_name, "dae-setuid")) {
		sleep_ns(5000 * MS);
		_exit(EXIT_SUCCESS);
	}
}

TEST(a_setuid_program_leaves_its_callers_scope)
{
	char command[256];

	test_require_opt_in("disruption");
	snprintf(setuid_copy, sizeof(setuid_copy), "/tmp/dae-setuid-%d", getpid());
	snprintf(command, sizeof(command), "cp /proc/%d/exe %s && chmod 4755 %s", getpid(),
		 setuid_copy, setuid_copy);
	require_root();
	test_remove_at_end(setuid_copy);
	CHECK_EQ(system(command), 0);
	as_nobody(loses_a_child_that_gains_privilege);
}
