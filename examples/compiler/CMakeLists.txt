cmake_minimum_required(VERSION 3.22)
project(Vectors LANGUAGES CXX)

find_package(Devmem 0.1 REQUIRED)

add_executable(vectors vectors.cpp)
target_link_libraries(vectors PRIVATE Devmem::Jit)
