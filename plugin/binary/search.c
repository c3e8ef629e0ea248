// SPDX-License-Identifier: GPL-2.0-only
#include "binary/search.h"

void search__exit(struct search *search)
{
	vec_for_each(dir, &search->debug_dirs)
		free(*dir);
	vec__free(&search->debug_dirs);
	free(search->symfs);
	free(search->urls);
}
