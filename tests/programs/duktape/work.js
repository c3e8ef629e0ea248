// SPDX-License-Identifier: GPL-2.0-only
// Calls, objects, strings, regular expressions, JSON, sorting and eval, in about equal parts.
var seed = 1;

function random(limit) {
	seed = (seed * 16807) % 2147483647;
	return seed % limit;
}

function word() {
	var text = '';
	for (var n = 2 + random(6); n > 0; n--)
		text += String.fromCharCode(97 + random(9));
	return text;
}

function insert(tree, key) {
	if (!tree)
		return { key: key, left: null, right: null };
	if (key < tree.key)
		tree.left = insert(tree.left, key);
	else if (key > tree.key)
		tree.right = insert(tree.right, key);
	return tree;
}

function height(tree) {
	return tree ? 1 + Math.max(height(tree.left), height(tree.right)) : 0;
}

function round() {
	var words = [], seen = {}, tree = null, sum = 0, i;

	for (i = 0; i < 200; i++) {
		words.push(word());
		seen[words[i]] = (seen[words[i]] || 0) + 1;
		tree = insert(tree, random(1000));
	}
	words.sort(function (a, b) { return a.length - b.length || a.localeCompare(b); });
	sum += words.join(' ').replace(/(a+)(b|c)\w?/g, '$2$1').split(/\s+/).length;
	sum += Object.keys(JSON.parse(JSON.stringify(seen))).length + height(tree);
	for (i = 0; i < 20; i++) {
		try {
			sum += eval('(' + random(90) + ' * i + 7) % ' + random(5)) || null.field;
		} catch (error) {
			sum += error.name.length;
		}
	}
	for (i = 0; i < 1500; i++)
		sum = (sum * 31 + (i & 3 ? i >> 1 : Math.floor(i / 3))) & 0xffffff;
	return sum;
}

var total = 0;
for (var r = 0; r < rounds; r++)
	total = (total * 7 + round()) % 1000003;
total;
