// SPDX-License-Identifier: GPL-2.0-only
// Functions whose names in GCC's DWARF are not those of their symbols.
volatile int sink;

namespace
{
__attribute__((noinline)) void hidden(int value)
{
	sink = value;
}
} // namespace

struct RC4 {
	__attribute__((noinline)) RC4(int value);
	__attribute__((noinline)) ~RC4();
};

RC4::RC4(int value)
{
	sink = value;
}

RC4::~RC4()
{
	sink = 0;
}

int main()
{
	for (int i = 0; i < 20000; i++) {
		RC4 cipher(i);

		hidden(i);
	}
}
