// SPDX-License-Identifier: GPL-2.0-only
#include <kselftest_harness.h>

#include "counts/counts.h"

static struct stack stack;

static void push(u64 from, u64 to, u64 marked_end, bool mispredicted)
{
	stack.entries[stack.nr++] = (struct stack_entry){ from, to, marked_end, mispredicted };
}

static struct trace find(const struct counts *counts, u64 from, u64 to, u64 marked_end)
{
	vec_for_each(trace, &counts->traces) {
		if (trace->from == from && trace->to == to && trace->marked_end == marked_end)
			return *trace;
	}
	return (struct trace){};
}

TEST(keys_carry_their_marks)
{
	struct counts counts = {};

	push(50, 40, BINARY_NONE | TRACE_NEWEST, false);
	push(50, 40, 50 | TRACE_NEWEST | TRACE_MAYBE_DOUBLE, true);
	push(50, 40, 50 | TRACE_MAYBE_DOUBLE, true);
	push(50, 40, 50 | TRACE_MAYBE_DOUBLE, false);
	push(10, 20, 30 | TRACE_ENDS_IN_TRAP, false);
	push(10, 20, 30, false);
	ASSERT_EQ(0, counts__add_stack(&counts, &stack));

	EXPECT_EQ(5, counts.traces.nr);
	EXPECT_EQ(1, find(&counts, 50, 40, BINARY_NONE | TRACE_NEWEST).count);
	EXPECT_EQ(1, find(&counts, 50, 40, 50 | TRACE_NEWEST | TRACE_MAYBE_DOUBLE).mispredicts);
	EXPECT_EQ(2, find(&counts, 50, 40, 50 | TRACE_MAYBE_DOUBLE).count);
	EXPECT_EQ(1, find(&counts, 50, 40, 50 | TRACE_MAYBE_DOUBLE).mispredicts);
	EXPECT_EQ(1, find(&counts, 10, 20, 30 | TRACE_ENDS_IN_TRAP).count);
	EXPECT_EQ(1, find(&counts, 10, 20, 30).count);
	counts__exit(&counts);
}

TEST(growing_loses_and_merges_nothing)
{
	const u64 nr_stacks = 100, depth = MAX_BRANCHES;
	struct counts counts = {};

	for (u64 i = 0; i < 3 * nr_stacks; i++) {
		for (stack.nr = 0; stack.nr < depth;)
			push(location__of(FIRST_BINARY + i % nr_stacks, stack.nr), 7, 9,
			     i < nr_stacks);
		ASSERT_EQ(0, counts__add_stack(&counts, &stack));
	}

	EXPECT_EQ(nr_stacks * depth, counts.traces.nr);
	vec_for_each(trace, &counts.traces)
		ASSERT_TRUE(trace->count == 3 && trace->mispredicts == 1);
	counts__exit(&counts);
}

TEST_HARNESS_MAIN
