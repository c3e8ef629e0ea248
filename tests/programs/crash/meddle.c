// SPDX-License-Identifier: GPL-2.0-only
/*
 * meddle FOLDER N ACTION COMMAND...
 *
 * Runs COMMAND, and steps in before the Nth system call that it makes on a file in FOLDER:
 *
 *   kill  ends it with SIGKILL
 *   fail  makes that call fail with ENOSPC
 *   cut   truncates the file $VICTIM to $SIZE bytes; here calls that only read count as well
 *
 * With NO_TMPFILE set, the folder seems to lack O_TMPFILE. The exit status is a shell's for
 * COMMAND, or one of those below. Unlike a preloaded library, seccomp sees libc's own calls.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define TOO_FEW_CALLS 100
#define UNSUPPORTED 101

static const struct call {
	int nr;
	enum {
		READS,
		WRITES,
		FREES
	} effect;
	int argument; /* that tells the file */
	bool is_path;
} calls[] = {
	{ SYS_read, READS },
	{ SYS_pread64, READS },
	{ SYS_fstat, READS },
	{ SYS_newfstatat, READS },
	{ SYS_mmap, READS, 4 },
	{ SYS_openat, WRITES, 1, true },
	{ SYS_write, WRITES },
	{ SYS_writev, WRITES },
	{ SYS_pwrite64, WRITES },
	{ SYS_splice, WRITES, 2 },
	{ SYS_ftruncate, WRITES },
	{ SYS_fsync, WRITES },
	{ SYS_fdatasync, WRITES },
	{ SYS_close, WRITES },
	{ SYS_linkat, WRITES, 3, true },
	{ SYS_mkdirat, WRITES, 1, true },
	{ SYS_renameat, WRITES, 3, true },
	{ SYS_renameat2, WRITES, 3, true },
	{ SYS_unlinkat, FREES, 1, true },
#ifdef SYS_rename
	{ SYS_mkdir, WRITES, 0, true },
	{ SYS_rename, WRITES, 1, true },
	{ SYS_unlink, FREES, 0, true },
#endif
};

#define NR_CALLS (sizeof(calls) / sizeof(*calls))

static const char *folder, *action;
static long countdown;

static bool does(const char *name)
{
	return !strcmp(action, name);
}

static int trap_calls(void)
{
	struct sock_filter code[NR_CALLS + 3] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		[NR_CALLS + 1] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
	};
	struct sock_fprog program = { NR_CALLS + 3, code };

	for (size_t i = 0; i < NR_CALLS; i++) {
		int nr = calls[i].effect != READS || does("cut") ? calls[i].nr : -1;

		code[i + 1] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, nr,
							   NR_CALLS - i, 0);
	}
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			    &program);
}

static bool touches_folder(const struct seccomp_notif *notice, const struct call *call)
{
	__u64 argument = notice->data.args[call->argument];
	char path[PATH_MAX] = "", link[64];

	if (call->is_path) {
		struct iovec to = { path, strlen(folder) }, from = { NULL, strlen(folder) };

		memcpy(&from.iov_base, &argument, sizeof(from.iov_base));
		if (process_vm_readv((pid_t)notice->pid, &to, 1, &from, 1, 0) < 0 && errno == EPERM)
			exit(UNSUPPORTED);
	} else {
		snprintf(link, sizeof(link), "/proc/%u/fd/%d", notice->pid, (int)argument);
		(void)!readlink(link, path, sizeof(path) - 1);
	}
	return !strncmp(path, folder, strlen(folder));
}

/* Returns the error that the call gets, or 0 to let it go on. */
static int judge(const struct seccomp_notif *notice, pid_t child)
{
	const char *victim = getenv("VICTIM"), *size = getenv("SIZE");
	const struct call *call = calls;

	while (call->nr != notice->data.nr)
		call++;
	if (!touches_folder(notice, call))
		return 0;
	if (call->nr == SYS_openat && (notice->data.args[2] & O_TMPFILE) == O_TMPFILE &&
	    getenv("NO_TMPFILE"))
		return EOPNOTSUPP;
	if (--countdown)
		return 0;

	if (does("kill"))
		kill(child, SIGKILL);
	else if (does("cut") && victim && size)
		(void)!truncate(victim, strtol(size, NULL, 10));
	else if (call->effect == WRITES)
		return ENOSPC;
	return 0;
}

static void supervise(int listener, pid_t child)
{
	struct pollfd fds[] = { { (int)syscall(SYS_pidfd_open, child, 0), POLLIN },
				{ listener, POLLIN } };

	while (poll(fds, 2, -1) > 0 && !fds[0].revents) {
		struct seccomp_notif_resp answer = {};
		struct seccomp_notif notice = {};

		if (!(fds[1].revents & POLLIN) ||
		    ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice))
			continue;
		answer.id = notice.id;
		answer.error = -judge(&notice, child);
		answer.flags = answer.error ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE;
		ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
	}
}

int main(int argc, char **argv)
{
	int listener = dup(STDERR_FILENO), status;
	pid_t child;

	if (argc < 5 || listener < 0)
		return UNSUPPORTED;
	folder = argv[1];
	countdown = strtol(argv[2], NULL, 10);
	action = argv[3];

	/* Until its exec the child shares our descriptors, and its next one is that free number. */
	close(listener);
	child = (pid_t)syscall(SYS_clone, CLONE_FILES | CLONE_VFORK | SIGCHLD, 0, 0, 0, 0);
	if (!child && trap_calls() == listener)
		execv(argv[4], argv + 4);
	if (child <= 0)
		_exit(UNSUPPORTED);

	supervise(listener, child);
	waitpid(child, &status, 0);
	status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	return !status && countdown > 0 ? TOO_FEW_CALLS : status;
}
