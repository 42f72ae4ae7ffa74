if(DEVMEM_LIBOMPTARGET)
  add_executable(devmem-pool-bench PoolBench.cpp)
  target_link_libraries(devmem-pool-bench PRIVATE DevmemRuntime Threads::Threads ${CMAKE_DL_LIBS})
endif()
