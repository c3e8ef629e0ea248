// SPDX-License-Identifier: GPL-2.0-only
int walk(int nr);

int main(void)
{
	return !walk(100000);
}
