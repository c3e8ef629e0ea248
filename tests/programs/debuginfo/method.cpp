// SPDX-License-Identifier: GPL-2.0-only
// Methods that are defined far from their declarations.
volatile int sink;

struct Machine {
	__attribute__((noinline)) void run(int value);
	__attribute__((noinline)) void run_included(int value);
	inline void step(int value);
};

static inline __attribute__((always_inline)) void store(int value)
{
	sink = value;
}

#line 100
inline __attribute__((always_inline)) void Machine::step(int value)
{
	sink = 1;
	store(value);
}

#line 142
void Machine::run(int value)
{
	sink = 2;
#line 150
	step(value);
}

// To the line table, this is a body that comes from an #include.
#line 200
void Machine::run_included(int value)
{
#line 3 "body.inc"
	store(value);
#line 203 "method.cpp"
}

int main()
{
	Machine machine;

	for (int i = 0; i < 20000; i++) {
		machine.run(i);
		machine.run_included(i);
	}
}
