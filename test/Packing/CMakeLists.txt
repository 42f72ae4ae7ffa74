add_devmem_unittest(PackingTests
  SOURCES PackerTest.cpp
  LINK_LIBS DevmemPacking)
