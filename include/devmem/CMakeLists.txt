# Every generated header hangs from this target.
add_custom_target(DevmemIncGen)
add_dependencies(DevmemIncGen mlir-headers)

add_subdirectory(Conversion)
add_subdirectory(Dialect)
add_subdirectory(Interfaces)
add_subdirectory(Transforms)
