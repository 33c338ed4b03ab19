// SPDX-License-Identifier: MIT
/* Prints what a tagging thread costs here: nanoseconds of CPU time, and bytes of memory. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <time.h>

#include <dae.h>

#define NR_THREADS	500
#define NR_TAGS		20

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t step;
static atomic_long spent_ns;

static long thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void *tag(void *unused)
{
	struct dae_totals totals;

	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);
	pthread_mutex_lock(&turn);
	spent_ns -= thread_ns();
	for (int i = 0; i < NR_TAGS; i++)
		if (dae_prctl(DAE_PR_SET_PHASE, i % 2 ? DAE_EXECUTE : DAE_ACCESS) < 0)
			exit(EXIT_FAILURE);
	if (dae_query(DAE_SELF, DAE_QUERY_TOTALS, &totals, sizeof(totals), 1) != 1)
		exit(EXIT_FAILURE);
	spent_ns += thread_ns();
	pthread_mutex_unlock(&turn);
	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);
	return unused;
}

/* Large objects bypass the slabs, so this looks at all that is free. */
static long free_bytes(void)
{
	struct sysinfo info;

	sysinfo(&info);
	return info.freeram * info.mem_unit;
}

int main(void)
{
	pthread_t thread;
	long before;

	pthread_barrier_init(&step, NULL, NR_THREADS + 1);
	for (int i = 0; i < NR_THREADS; i++)
		if (pthread_create(&thread, NULL, tag, NULL))
			return EXIT_FAILURE;
	pthread_barrier_wait(&step);
	before = free_bytes();
	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);
	printf("%ld %ld\n", spent_ns / NR_THREADS, (before - free_bytes()) / NR_THREADS);
	return EXIT_SUCCESS;
}
