// SPDX-License-Identifier: GPL-2.0-only
#include "binary/symbols.h"

static int symbol__cmp(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return cmp(a->address, b->address) ?: cmp(a->index, b->index);
}

static size_t stem_len(const char *name)
{
	return strchrnul(name + 1, '.') - name;
}

static u64 hash_stem(const char *name, size_t len)
{
	struct cursor c = cursor__over(name, len);
	u64 hash = len;

	while (c.left) {
		hash ^= c.left >= sizeof(u64) ? cursor__u64(&c) : cursor__u8(&c);
		hash *= 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	return hash;
}

/* Finds the slot of @symbol's kin in an open hash table that is never full. */
static struct symbol **kin_slot(struct symbol **table, size_t size, const struct symbol *symbol)
{
	size_t len = stem_len(symbol->name), i = hash_stem(symbol->name, len) % size;

	while (table[i] &&
	       (strncmp(table[i]->name, symbol->name, len) || stem_len(table[i]->name) != len))
		i = (i + 1) % size;
	return &table[i];
}

static int symbols__link_kin(struct symbols *symbols)
{
	size_t size = 2 * symbols->list.nr + 1;
	struct symbol **last_kin = calloc(size, sizeof(struct symbol *));

	if (!last_kin)
		return -ENOMEM;
	vec_for_each(symbol, &symbols->list) {
		struct symbol **last = kin_slot(last_kin, size, symbol);

		symbol->first_kin = *last ? (*last)->first_kin : symbol;
		if (*last)
			(*last)->next_kin = symbol;
		*last = symbol;
	}
	free(last_kin);
	return 0;
}

static bool names_a_place(const GElf_Sym *sym)
{
	int type = GELF_ST_TYPE(sym->st_info);

	return sym->st_shndx != SHN_UNDEF && sym->st_shndx != SHN_ABS && type != STT_SECTION &&
	       type != STT_FILE && type != STT_TLS;
}

int symbols__load(struct symbols *symbols, const struct image *image)
{
	Elf_Scn *scn = image__find_section_by_type(image, SHT_SYMTAB) ?:
			       image__find_section_by_type(image, SHT_DYNSYM);
	Elf_Data *data = elf_getdata(scn, NULL);
	GElf_Shdr shdr;
	GElf_Sym sym;

	if (!data || !gelf_getshdr(scn, &shdr))
		return 0;

	for (int i = 0; gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(image->elf, shdr.sh_link, sym.st_name);

		if (!name || !*name || !names_a_place(&sym))
			continue;
		if (vec__push(&symbols->list, .address = sym.st_value, .size = sym.st_size,
			      .name = name, .index = i,
			      .is_local = GELF_ST_BIND(sym.st_info) == STB_LOCAL,
			      .is_code = GELF_ST_TYPE(sym.st_info) != STT_OBJECT &&
					 image__is_code(image, sym.st_value)))
			return -ENOMEM;
	}
	vec__sort(&symbols->list, symbol__cmp);
	return symbols__link_kin(symbols);
}

void symbols__exit(struct symbols *symbols)
{
	vec__free(&symbols->list);
}

const struct symbol *symbols__at(const struct symbols *symbols, u64 address)
{
	size_t i =
		address ? count_up_to(symbols->list.at, symbols->list.nr, address, address - 1) : 0;

	return i < symbols->list.nr && symbols->list.at[i].address == address ?
		       &symbols->list.at[i] :
		       NULL;
}

const struct symbol *symbols__next_alias(const struct symbols *symbols, const struct symbol *symbol)
{
	if (symbol == vec__last(&symbols->list) || symbol[1].address != symbol->address)
		return NULL;
	return symbol + 1;
}

const struct symbol *symbols__find(const struct symbols *symbols, const char *name)
{
	vec_for_each(symbol, &symbols->list) {
		if (!strcmp(symbol->name, name))
			return symbol;
	}
	return NULL;
}

size_t symbol__parent_len(const struct symbol *symbol)
{
	const char *suffix = strstr(symbol->name, ".cold") ?: strstr(symbol->name, ".__part.");

	return suffix ? (size_t)(suffix - symbol->name) : strlen(symbol->name);
}
