// SPDX-License-Identifier: GPL-2.0-only
// A workload for the profile tests, shaped to give the code that only C++ has. Each part checks
// its own result, so that a miscompiled rebuild fails.
#ifndef WORK_HPP
#define WORK_HPP

#include <cstdint>

namespace work
{

[[noreturn, gnu::cold]] void fail(const char *what);

std::uint32_t run_expressions(std::uint32_t seed);
std::uint32_t run_inventory(std::uint32_t seed);
std::uint32_t run_words(std::uint32_t seed);

inline void check(bool holds, const char *what)
{
	if (!holds)
		fail(what);
}

template <unsigned Bits> constexpr std::uint32_t rotate(std::uint32_t value)
{
	return value << Bits | value >> (32 - Bits);
}

// Inlines itself Depth levels deep.
template <unsigned Depth> inline std::uint32_t stir(std::uint32_t value)
{
	if constexpr (Depth == 0)
		return value * 0x2c1b3c6dU;
	else
		return stir<Depth - 1>(value + rotate<Depth * 5>(value));
}

// Every unit emits a copy and the linker keeps one, which leaves dead DWARF in the others.
[[gnu::noinline]] inline std::uint32_t digits(std::uint32_t value)
{
	std::uint32_t count = 1;

	for (; value >= 10; value /= 10)
		count++;
	return count;
}

struct Checksum {
	std::uint32_t value = 1;

	Checksum &operator<<(std::uint32_t more)
	{
		value = stir<3>(value) + more;
		return *this;
	}
};

struct Random {
	std::uint32_t state;

	explicit Random(std::uint32_t seed) : state(stir<2>(seed))
	{
	}

	std::uint32_t below(std::uint32_t limit)
	{
		state = state * 1664525U + 1013904223U;
		return (state >> 8) % limit;
	}

	bool one_in(std::uint32_t odds)
	{
		return below(odds) == 0;
	}
};

template <typename Body> inline void repeat(unsigned times, const Body &body)
{
	for (unsigned i = 0; i < times; i++)
		body(i);
}

} // namespace work

#endif // WORK_HPP
