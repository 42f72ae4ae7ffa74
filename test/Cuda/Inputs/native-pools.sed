s/ caching / /
s/^!pool = .*/!pool = !devmem.pool<device, native>/
s/from %pool/from native %pool/
