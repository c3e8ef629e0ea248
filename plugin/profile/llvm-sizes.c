// SPDX-License-Identifier: GPL-2.0-only
#include "base/guid.h"
#include "profile/llvm-sizes.h"

static struct llvm_function *add_caller(struct llvm_tree *sizes, struct llvm_function *callee,
					struct llvm_site site, const char *str)
{
	struct name *name = llvm_tree__name(sizes, str);

	return name ? llvm_tree__function(sizes, callee, site, name) : NULL;
}

static int add_size(struct llvm_function *copy, u64 size)
{
	if (!copy)
		return -ENOMEM;
	copy->item.count += size;
	copy->has_counts = true;
	return 0;
}

static int add_scope(struct llvm_tree *sizes, struct llvm_builder *b,
		     const struct function *function, u32 index, u64 size)
{
	const struct scope *scopes = function->scopes.at, *scope = &scopes[index];
	struct llvm_function *copy =
		add_caller(sizes, &sizes->root, (struct llvm_site){}, scope->origin->name->str);

	for (; scope != scopes; scope = &scopes[scope->caller])
		copy = add_caller(sizes, copy, llvm_builder__call_site(b, function, scope),
				  scopes[scope->caller].origin->name->str);
	return add_size(copy, size);
}

/* Of a copy that was optimised away, only the probes are left. */
static int add_body(struct llvm_tree *sizes, const struct probe_body *body)
{
	struct llvm_function *copy =
		add_caller(sizes, &sizes->root, (struct llvm_site){}, body->name);

	for (; body->caller; body = body->caller)
		copy = add_caller(sizes, copy, (struct llvm_site){ body->site },
				  body->caller->name);
	return add_size(copy, 0);
}

/* One that has lost its caller would pass for the whole function. */
static bool lies_in(const struct probe_body *body, const struct function *function)
{
	while (body->caller)
		body = body->caller;
	return !strcmp(body->name, function->name->str);
}

static int add_bodies(struct llvm_tree *sizes, struct probes *probes,
		      const struct function *function, const struct piece *piece)
{
	probe_for_each(probe, probes__between(probes, piece->start, piece->end - 1)) {
		if (probe == probe->body->probes && lies_in(probe->body, function) &&
		    add_body(sizes, probe->body))
			return -ENOMEM;
	}
	return 0;
}

static int add_function(struct llvm_tree *sizes, struct llvm_builder *b,
			const struct function *function)
{
	u64 *by_scope = calloc(function->scopes.nr, sizeof(*by_scope));
	struct insn_walk walk = { b->checked, function };
	int err = 0;

	if (!by_scope)
		return -ENOMEM;
	while (insn_walk__next(&walk))
		by_scope[walk.scope] += walk.place.insn->size;
	for (size_t i = 0; i < function->scopes.nr && !err; i++)
		err = by_scope[i] ? add_scope(sizes, b, function, i, by_scope[i]) : 0;
	free(by_scope);

	vec_for_each(piece, &function->pieces) {
		if (!err && b->probes)
			err = add_bodies(sizes, b->probes, function, piece);
	}
	return err;
}

int llvm_sizes__measure(struct llvm_tree *sizes, struct llvm_builder *b)
{
	vec_for_each(function, &b->in_contexts) {
		if (add_function(sizes, b, *function))
			return -ENOMEM;
	}
	return 0;
}

/* Any copy would do. This is how LLVM's tool picks one, so that both decide alike. */
static u64 lot_of(const struct llvm_item *caller)
{
	u64 site = (u64)caller->site.discriminator << 32 | caller->site.offset;

	return guid_of(caller->name->str, strlen(caller->name->str)) + 33 * site;
}

static u64 size_of_any(struct llvm_function *copy)
{
	while (!copy->has_counts && copy->inlined) {
		if (!copy->memo) {
			copy->memo = copy->inlined;
			llvm_for_each(const struct llvm_item, caller, copy->inlined) {
				if (lot_of(caller) < lot_of(copy->memo))
					copy->memo = caller;
			}
		}
		copy = (struct llvm_function *)copy->memo;
	}
	return copy->item.count;
}

u64 llvm_sizes__of(struct llvm_tree *sizes, const struct llvm_function *context)
{
	struct llvm_function *copy = &sizes->root, *best = NULL;
	struct llvm_site site = {};

	for (; context->item.name; context = llvm_function__caller(context)) {
		struct llvm_function *caller = llvm_tree__find_function(
			sizes, copy, site, llvm_tree__name(sizes, context->item.name->str));

		if (!caller)
			break;
		copy = caller;
		best = copy->has_counts ? copy : best;
		site = context->item.site;
	}
	return copy == &sizes->root ? 0 : size_of_any(best ?: copy);
}
