// SPDX-License-Identifier: GPL-2.0-only
/*
 * The plugin interface of QEMU 7.2 shows neither registers nor memory. So these are the
 * functions behind its gdb server, which a QEMU that is built with modules exports.
 */
#include "machine.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "util.h"

/* GLib's GByteArray. */
struct byte_array {
	uint8_t *data;
	unsigned int length;
};

static void *(*get_cpu)(int index);
static int (*access_memory)(void *cpu, uint64_t address, void *data, size_t size, bool write);
static int (*append_register)(void *cpu, struct byte_array *to, int number);
static struct byte_array *register_bytes;

static void *find_function(const char *name)
{
	void *function = dlsym(RTLD_DEFAULT, name);

	if (!function)
		die("this QEMU does not export %s; use Debian 12's qemu-system-x86", name);
	return function;
}

void machine__init(void)
{
	struct byte_array *(*new_byte_array)(void) = find_function("g_byte_array_new");

	get_cpu = find_function("qemu_get_cpu");
	access_memory = find_function("cpu_memory_rw_debug");
	append_register = find_function("x86_cpu_gdb_read_register");
	register_bytes = new_byte_array();
}

uint64_t machine__register(unsigned int vcpu, enum machine_register number)
{
	uint64_t value;

	register_bytes->length = 0;
	if (append_register(get_cpu((int)vcpu), register_bytes, number) != sizeof(value))
		die("cannot read the guest's register %d", number);
	memcpy(&value, register_bytes->data, sizeof(value));
	return value;
}

void machine__read(unsigned int vcpu, uint64_t address, void *to, size_t size)
{
	if (access_memory(get_cpu((int)vcpu), address, to, size, false))
		die("cannot read the guest's memory at %#" PRIx64, address);
}
