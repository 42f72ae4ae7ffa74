add_executable(devmem-plan Arguments.cpp devmem-plan.cpp)
target_link_libraries(devmem-plan PRIVATE DevmemPacking)
target_compile_definitions(devmem-plan PRIVATE DEVMEM_VERSION="${PROJECT_VERSION}")
devmem_export(devmem-plan)
