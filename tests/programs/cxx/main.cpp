// SPDX-License-Identifier: GPL-2.0-only
// Usage: PROGRAM [ROUNDS]. Prints a checksum that depends on ROUNDS alone.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <functional>

#include "work.hpp"

void work::fail(const char *what)
{
	std::fprintf(stderr, "self-check failed: %s\n", what);
	std::exit(1);
}

namespace
{

// Filled before main(), by a static constructor that runs long enough to be sampled.
struct Primes {
	std::array<bool, 20000> composite{};

	Primes() noexcept
	{
		for (std::size_t i = 2; i < composite.size(); i++)
			for (std::size_t j = i * i; !composite[i] && j < composite.size(); j += i)
				composite[j] = true;
	}
};

const Primes primes;

} // namespace

// containers.cpp has another step(), with the same mangled name.
[[gnu::noinline]] static std::uint32_t step(std::uint32_t value)
{
	if (!primes.composite[value % primes.composite.size()])
		return work::digits(value);
	return value / 2;
}

static std::uint32_t run_primes(std::uint32_t seed)
{
	work::Random random(seed);
	work::Checksum sum;

	work::repeat(150, [&](unsigned i) { sum << step(random.below(1000000) + i); });
	return sum.value;
}

int main(int argc, char **argv)
{
	const unsigned long rounds = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 100;
	const std::array<std::function<std::uint32_t(std::uint32_t)>, 4> parts = {
		run_primes,
		work::run_expressions,
		work::run_inventory,
		[](std::uint32_t seed) { return work::run_words(seed) + work::digits(seed); },
	};
	work::Checksum sum;

	work::check(!primes.composite[19997] && primes.composite[19999], "sieve is filled");
	work::repeat(rounds, [&](unsigned round) {
		for (const auto &part : parts)
			sum << part(sum.value + round);
	});
	std::printf("checksum %08x\n", sum.value);
	return 0;
}
