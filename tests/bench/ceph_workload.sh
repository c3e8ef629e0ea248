#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# Keeps many parts of libceph-common busy with Ceph's offline tools, in an empty folder.
set -eu
exec >/dev/null

printf '[global]\nosd pool default size = 3\nlog file = /dev/null\n' >ceph.conf
export CEPH_CONF=ceph.conf

ceph-conf --show-config
ceph-conf --dump-all --format json-pretty
ceph-authtool --create-keyring keyring --gen-key -n client.admin --cap mon 'allow *' --list
monmaptool --create --add a 127.0.0.1:6789 --addv b '[v2:127.0.0.2:3300]' --print monmap

crushtool -o crush --build --num_osds 240 host straw2 6 rack straw2 8 root straw2 0
crushtool -d crush -o crush.txt
crushtool -c crush.txt -o crush
crushtool -i crush --reweight-item osd.7 2.5 --add-item 240 1 osd.240 --loc host host3 -o crush
crushtool -i crush --dump --tree --check
crushtool -i crush --test --num-rep 3 --max-x 255 --show-statistics --show-utilization

osdmaptool osdmap --createsimple 241 --with-default-pool --pg-bits 2 --pgp-bits 2
osdmaptool osdmap --import-crush crush
osdmaptool osdmap --dump json-pretty --tree=json-pretty --health
osdmaptool osdmap --dump xml --tree
osdmaptool osdmap --mark-up-in --test-map-pgs-dump --print
osdmaptool osdmap --mark-up-in --upmap upmaps --upmap-deviation 1 --upmap-max 40 --save
osdmaptool osdmap --upmap-cleanup upmaps --clean-temps
