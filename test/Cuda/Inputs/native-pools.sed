s/ caching / /
s/^!pool = .*/!pool = !devmem.pool<device, native>/
s/from %\(pool\|here\|there\)/from native %\1/
