cmake_minimum_required(VERSION 3.22)
project(RuntimeUser LANGUAGES C CXX)

find_package(Devmem REQUIRED COMPONENTS ${COMPONENT})
add_executable(static ${MAIN})
target_link_libraries(static PRIVATE Devmem::RuntimeStatic Devmem::Packing)
