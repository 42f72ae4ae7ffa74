add_subdirectory(Packing)
add_subdirectory(Runtime)
