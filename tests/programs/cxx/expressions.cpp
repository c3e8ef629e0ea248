// SPDX-License-Identifier: GPL-2.0-only
// Virtual calls, thunks, recursion, and exceptions that unwind through destructors.
#include <functional>
#include <memory>
#include <stdexcept>
#include <utility>

#include "work.hpp"

namespace work
{

struct Counted {
	static inline int alive;

	Counted()
	{
		alive++;
	}

	Counted(const Counted &) = delete;
	Counted &operator=(const Counted &) = delete;

	virtual ~Counted()
	{
		alive--;
	}
};

struct Expression {
	virtual ~Expression() = default;
	virtual std::uint32_t evaluate(std::uint32_t x) const = 0;
};

using Tree = std::unique_ptr<Expression>;

// Expression is the second base, so that calls through it go by way of thunks.
struct Node : Counted, Expression {
};

struct Constant final : Node {
	std::uint32_t value;

	explicit Constant(std::uint32_t value) : value(value)
	{
	}

	std::uint32_t evaluate(std::uint32_t) const override
	{
		return value;
	}
};

struct Variable final : Node {
	std::uint32_t evaluate(std::uint32_t x) const override
	{
		if (x % 16 == 0)
			return digits(x);
		return stir<2>(x);
	}
};

template <typename Operation> struct Binary final : Node {
	Tree left, right;

	Binary(Tree left, Tree right) : left(std::move(left)), right(std::move(right))
	{
	}

	std::uint32_t evaluate(std::uint32_t x) const override
	{
		const std::uint32_t first = left->evaluate(x);

		return Operation()(first, right->evaluate(x + 1));
	}
};

struct Divide {
	std::uint32_t operator()(std::uint32_t dividend, std::uint32_t divisor) const
	{
		if (divisor % 251 == 0)
			throw std::domain_error("unlucky divisor");
		return dividend / (divisor % 251);
	}
};

static Tree grow(Random &random, unsigned depth)
{
	if (depth == 0 && random.one_in(10))
		return std::make_unique<Constant>(random.below(200) + 1);
	if (depth == 0)
		return std::make_unique<Variable>();

	Tree left = grow(random, depth - 1);
	Tree right = grow(random, depth - 1);

	if (random.one_in(12))
		return std::make_unique<Binary<Divide>>(std::move(left), std::move(right));
	if (random.one_in(9))
		return std::make_unique<Binary<std::bit_xor<>>>(std::move(left), std::move(right));
	return std::make_unique<Binary<std::plus<>>>(std::move(left), std::move(right));
}

// The guard gives this frame a clean-up landing pad, and its caller has the handler.
[[gnu::noinline]] static std::uint32_t evaluate_guarded(const Expression &tree, std::uint32_t x)
{
	const Counted guard;

	return tree.evaluate(x);
}

std::uint32_t run_expressions(std::uint32_t seed)
{
	Random random(seed);
	Tree tree = grow(random, 4);
	Checksum sum;

	repeat(40, [&](unsigned) {
		try {
			sum << evaluate_guarded(*tree, random.below(100000));
		} catch (const std::domain_error &error) {
			sum << static_cast<std::uint32_t>(error.what()[0]);
		}
	});
	tree.reset();
	check(Counted::alive == 0, "every object is destroyed");
	return sum.value;
}

} // namespace work
