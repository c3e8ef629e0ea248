// SPDX-License-Identifier: GPL-2.0-only
// The standard library's containers and algorithms, inlined through lambdas.
#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "work.hpp"

// Shares its name with a function in main.cpp.
[[gnu::noinline]] static std::uint32_t step(std::uint32_t value)
{
	if (value % 13 == 0)
		return value + work::digits(value);
	return value + 1;
}

namespace work
{

enum class Kind : std::uint8_t {
	Gift,
	Fragile,
	Cold,
	Heavy,
	Bulk,
	Plain
};

struct Item {
	std::uint32_t id;
	std::uint32_t price;
	Kind kind;

	[[gnu::noinline]] explicit Item(Random &random)
	    : id(random.below(1000)), price(step(random.below(5000))),
	      kind(random.one_in(5) ? static_cast<Kind>(random.below(5)) : Kind::Plain)
	{
	}

	// A total order, so that the checksum does not depend on how std::sort() breaks ties.
	auto key() const
	{
		return std::tie(id, price, kind);
	}

	std::uint32_t postage() const;
};

std::uint32_t Item::postage() const
{
	std::uint32_t cost = price / 64;

	switch (kind) {
	case Kind::Gift:
		cost += digits(price);
		[[fallthrough]];
	case Kind::Fragile:
		return cost * 2;
	case Kind::Cold:
		cost = step(cost);
		[[fallthrough]];
	case Kind::Heavy:
		return cost + id % 7;
	case Kind::Bulk:
		return cost / 3;
	case Kind::Plain:
		break;
	}
	return cost;
}

static std::uint32_t total_price(const std::vector<Item> &items)
{
	return std::accumulate(
		items.begin(), items.end(), 0U,
		[](std::uint32_t sum, const Item &item) { return sum + item.price; });
}

std::uint32_t run_inventory(std::uint32_t seed)
{
	const auto by_key = [](const Item &a, const Item &b) { return a.key() < b.key(); };
	std::vector<Item> items;
	Random random(seed);
	Checksum sum;

	repeat(80, [&](unsigned) { items.emplace_back(random); });

	const std::uint32_t total = total_price(items);

	std::sort(items.begin(), items.end(), by_key);
	check(std::is_sorted(items.begin(), items.end(), by_key), "items are sorted");
	check(total_price(items) == total, "sorting keeps the items");
	for (const Item &item : items)
		sum << item.postage();
	return sum.value;
}

static std::string random_word(Random &random)
{
	std::string word;

	do
		word += static_cast<char>('a' + random.below(3));
	while (!random.one_in(3));
	if (random.one_in(20))
		word += std::to_string(random.below(100));
	return word;
}

std::uint32_t run_words(std::uint32_t seed)
{
	std::unordered_map<std::string, std::uint32_t> hashed;
	std::map<std::string, std::uint32_t> ordered;
	std::vector<std::uint32_t> counts;
	Random random(seed);
	Checksum sum;

	repeat(24, [&](unsigned) {
		const std::string word = random_word(random);

		hashed[word]++;
		ordered[word]++;
	});
	counts.reserve(ordered.size());
	for (const auto &[word, count] : ordered) {
		check(hashed[word] == count, "maps agree");
		counts.push_back(count * 16 + static_cast<std::uint32_t>(word.size()));
	}
	std::sort(counts.begin(), counts.end(), std::greater<>());
	for (const std::uint32_t count : counts)
		sum << count;
	return sum.value;
}

} // namespace work
