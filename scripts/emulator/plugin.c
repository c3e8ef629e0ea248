// SPDX-License-Identifier: GPL-2.0-only
/* The entry point: reads the options, and routes QEMU's callbacks. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "guest.h"
#include "listing.h"
#include "maps.h"
#include "qemu.h"
#include "recorder.h"
#include "thread.h"
#include "util.h"

/* QEMU fixes the callbacks' signatures. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define BRANCHES_PER_SLAB 4096

int qemu_plugin_version = QEMU_INTERFACE_VERSION;

static struct {
	struct sampling sampling;
	const char *output;
	const char *stats;
	const char *comm;
	const char *attach; /* the shared memory, after execve */
} options = {
	.sampling = { .period = 10007, .max_samples = UINT64_MAX },
};

/* Each emulated thread is a host thread. This model avoids a call per access. */
static __thread struct thread *self __attribute__((tls_model("initial-exec")));

/* Who made each virtual CPU, kept until its thread first runs. */
static uint32_t creators[1024];

static void on_vcpu_init(uint64_t id, unsigned int vcpu)
{
	/* This forks, so cannot run at installation, when QEMU holds a lock. */
	if (!shared)
		recorder__start(&options.sampling, options.output, options.stats);
	creators[vcpu % ARRAY_SIZE(creators)] = gettid();
}

static void on_vcpu_exit(uint64_t id, unsigned int vcpu)
{
	thread__end(self);
	self = NULL;
}

static void on_process_exit(uint64_t id, void *data)
{
	tasks__end_process(&shared->tasks, getpid(), shared__emit);
}

static void on_block(unsigned int vcpu, void *address)
{
	if (unlikely(!self))
		self = thread__new(creators[vcpu % ARRAY_SIZE(creators)]);
	tracer__enter_block(&self->tracer, (uintptr_t)address);
}

static void on_branch(unsigned int vcpu, void *branch)
{
	tracer__reach_branch(&self->tracer, branch);
}

static void on_syscall(uint64_t id, unsigned int vcpu, int64_t nr, uint64_t a0, uint64_t a1,
		       uint64_t a2, uint64_t a3, uint64_t a4, uint64_t a5, uint64_t a6, uint64_t a7)
{
	const uint64_t args[SYSCALL_ARGS] = { a0, a1, a2 };

	thread__enter_syscall(self, nr, args);
}

static void on_sysret(uint64_t id, unsigned int vcpu, int64_t nr, int64_t result)
{
	thread__leave_syscall(self, nr, result);
}

/* The program is not loaded until QEMU translates its @first instruction. */
static void start_program(const struct qemu_insn *first)
{
	uint64_t entry = qemu_plugin_insn_vaddr(first);
	char *path = qemu_plugin_path_to_binary();

	guest.base = (uintptr_t)qemu_plugin_insn_haddr(first) - entry;
	guest.program = realpath(path, NULL);
	if (!guest.program)
		die("cannot resolve %s: %m", path);
	self = thread__new_leader(options.comm ? options.comm : basename(path));
	maps__report_exec(self->id, qemu_plugin_start_code(), entry);
	free(path);
}

/*
 * Copies are packed, for the cache's sake, and never freed: a thread may refer
 * to one after QEMU has dropped its block. QEMU translates one block at a time.
 */
static struct branch *keep_branch(const struct branch *branch)
{
	static struct branch *slab;
	static size_t left;

	if (!left) {
		left = BRANCHES_PER_SLAB;
		slab = xzalloc(left * sizeof(*slab));
	}
	slab[--left] = *branch;
	return &slab[left];
}

static void watch_if_branch(struct qemu_insn *insn)
{
	struct branch branch;

	if (!branch__decode(&branch, qemu_plugin_insn_vaddr(insn), qemu_plugin_insn_data(insn),
			    qemu_plugin_insn_size(insn)))
		return;
	qemu_plugin_register_vcpu_insn_exec_cb(insn, on_branch, QEMU_NO_REGISTERS,
					       keep_branch(&branch));
}

static void list_instructions(const struct qemu_block *block, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct qemu_insn *insn = qemu_plugin_tb_get_insn(block, i);

		listing__add(qemu_plugin_insn_vaddr(insn), qemu_plugin_insn_data(insn),
			     qemu_plugin_insn_size(insn), i == count - 1);
	}
}

static void on_translate(uint64_t id, struct qemu_block *block)
{
	uintptr_t address = qemu_plugin_tb_vaddr(block);
	size_t count = qemu_plugin_tb_n_insns(block);

	if (!count)
		return;
	if (!guest.program)
		start_program(qemu_plugin_tb_get_insn(block, 0));
	qemu_plugin_register_vcpu_tb_exec_cb(block, on_block, QEMU_NO_REGISTERS, (void *)address);
	if (shared->sampling.quirks)
		list_instructions(block, count);
	/* Every branch ends its block. */
	watch_if_branch(qemu_plugin_tb_get_insn(block, count - 1));
}

static uint64_t parse_number(const char *key, const char *text, uint64_t min, uint64_t max)
{
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, 10);
	if (errno || end == text || *end || value < min || value > max)
		die("bad plugin option %s=%s", key, text);
	return value;
}

static void parse_option(char *option)
{
	const char *key = strsep(&option, "=");
	const char *value = option ? option : "";

	if (!strcmp(key, "depth"))
		options.sampling.depth = parse_number(key, value, 1, DEPTH_MAX);
	else if (!strcmp(key, "period"))
		options.sampling.period = parse_number(key, value, 1, INT64_MAX);
	else if (!strcmp(key, "max-samples"))
		options.sampling.max_samples = parse_number(key, value, 0, INT64_MAX);
	else if (!strcmp(key, "cpu"))
		sampling__set_cpu(&options.sampling, value);
	else if (!strcmp(key, "quirk"))
		sampling__add_quirks(&options.sampling, option);
	else if (!strcmp(key, "branch-filter"))
		sampling__set_filter(&options.sampling, value);
	else if (!strcmp(key, "output"))
		options.output = xstrdup(value);
	else if (!strcmp(key, "stats"))
		options.stats = xstrdup(value);
	else if (!strcmp(key, "comm"))
		options.comm = xstrdup(value);
	else if (!strcmp(key, "attach"))
		options.attach = xstrdup(value);
	else
		die("unknown plugin option %s", key);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	sampling__set_cpu(&options.sampling, "");
	for (int i = 0; i < argc; i++)
		parse_option(argv[i]);
	sampling__settle(&options.sampling);

	if (options.attach && !shared__attach(options.attach))
		return 0; /* The recording is over, but the program must go on. */

	qemu_plugin_register_vcpu_init_cb(id, on_vcpu_init);
	qemu_plugin_register_vcpu_exit_cb(id, on_vcpu_exit);
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
	qemu_plugin_register_vcpu_syscall_cb(id, on_syscall);
	qemu_plugin_register_vcpu_syscall_ret_cb(id, on_sysret);
	qemu_plugin_register_atexit_cb(id, on_process_exit, NULL);
	return 0;
}
