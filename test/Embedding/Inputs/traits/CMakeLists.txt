cmake_minimum_required(VERSION 3.22)
project(Traits LANGUAGES CXX)

find_package(Devmem REQUIRED)
add_executable(traits Traits.cpp)
target_link_libraries(traits PRIVATE Devmem::Dialect)
# The program then has its own copy of each trait's ID.
set_target_properties(traits PROPERTIES CXX_VISIBILITY_PRESET hidden)
