// SPDX-License-Identifier: GPL-2.0-only
#include "binary/analysis.h"

int analysis__need_code(struct analysis *analysis)
{
	if (!analysis->code)
		analysis->code = code__new(analysis->image);
	return analysis->code ? 0 : -ENOMEM;
}

int analysis__need_debuginfo(struct analysis *analysis)
{
	if (!analysis->debuginfo)
		analysis->debuginfo = debuginfo__new(analysis->image, analysis->nr_threads);
	return analysis->debuginfo ? 0 : -ENOMEM;
}

void analysis__reset(struct analysis *analysis)
{
	code__delete(analysis->code);
	debuginfo__delete(analysis->debuginfo);
	*analysis = (struct analysis){ analysis->image, analysis->nr_threads };
}
