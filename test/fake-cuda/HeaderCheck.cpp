//===- HeaderCheck.cpp - Holds our declarations to cuda.h -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Passes by compiling.
//
//===----------------------------------------------------------------------===//

#include <cuda.h>
#include <type_traits>

#if CUDA_VERSION >= 13000
#include <cudaTypedefs.h>
// The header keeps only the type of this call, which the driver still exports.
std::remove_pointer_t<PFN_cuStreamGetCaptureInfo_v11030>
    cuStreamGetCaptureInfo_v2;
#endif

// After cuda.h, so that it declares no calls.
#include "Calls.h"

using namespace devmem::cuda;

/// The toolkit's name for one of our types.
template <typename T>
struct Theirs {
  using Type = T;
};
template <typename T>
struct Theirs<T *> {
  using Type = typename Theirs<T>::Type *;
};
template <typename T>
struct Theirs<const T> {
  using Type = const typename Theirs<T>::Type;
};
template <typename Result, typename... Args>
struct Theirs<Result(Args...)> {
  using Type = typename Theirs<Result>::Type(typename Theirs<Args>::Type...);
};

#define SAME_TYPE(Ours, Their)                                                 \
  template <>                                                                  \
  struct Theirs<Ours> {                                                        \
    using Type = Their;                                                        \
  };                                                                           \
  static_assert(sizeof(Ours) == sizeof(Their));                                \
  static_assert(alignof(Ours) == alignof(Their))

SAME_TYPE(Status, CUresult);
SAME_TYPE(Context, CUcontext);
SAME_TYPE(Stream, CUstream);
SAME_TYPE(Event, CUevent);
SAME_TYPE(MemPool, CUmemoryPool);
SAME_TYPE(Module, CUmodule);
SAME_TYPE(Function, CUfunction);
SAME_TYPE(Graph, CUgraph);
SAME_TYPE(GraphNode, CUgraphNode);
SAME_TYPE(UserObject, CUuserObject);
SAME_TYPE(GraphExec, CUgraphExec);
SAME_TYPE(DeviceAttribute, CUdevice_attribute);
SAME_TYPE(MemPoolAttribute, CUmemPool_attribute);
SAME_TYPE(CaptureStatus, CUstreamCaptureStatus);
SAME_TYPE(CaptureMode, CUstreamCaptureMode);
SAME_TYPE(Granularity, CUmemAllocationGranularity_flags);
SAME_TYPE(FunctionAttribute, CUfunction_attribute);
SAME_TYPE(JitOption, CUjit_option);
SAME_TYPE(MemLocation, CUmemLocation);
SAME_TYPE(MemPoolProps, CUmemPoolProps);
SAME_TYPE(MemAllocationProp, CUmemAllocationProp);
SAME_TYPE(MemAccessDesc, CUmemAccessDesc);
SAME_TYPE(LaunchAttribute, CUlaunchAttribute);
SAME_TYPE(LaunchConfig, CUlaunchConfig);

constexpr bool isSameText(const char *a, const char *b) {
  return *a == *b && (!*a || isSameText(a + 1, b + 1));
}

#define EXPANDED_NAME(symbol) #symbol
#define DEVMEM_CUDA_CALL(member, symbol, parameters)                           \
  static_assert(isSameText(#symbol, EXPANDED_NAME(symbol)),                    \
                "cuda.h renames " #symbol);                                    \
  static_assert(                                                               \
      std::is_same_v<Theirs<Status parameters>::Type, decltype(symbol)>);
#include "Calls.def"

#define SAME_PLACE(Ours, ours, theirs)                                         \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs<Ours>::Type, theirs))
#define SAME_FIELD(Ours, field) SAME_PLACE(Ours, field, field)

SAME_FIELD(MemLocation, type);
SAME_FIELD(MemLocation, id);
SAME_FIELD(MemPoolProps, allocType);
SAME_FIELD(MemPoolProps, handleTypes);
SAME_FIELD(MemPoolProps, location);
SAME_FIELD(MemPoolProps, win32SecurityAttributes);
#if CUDA_VERSION >= 12060
SAME_FIELD(MemPoolProps, maxSize);
SAME_FIELD(MemPoolProps, usage);
// Later headers name some of the bytes that we leave zero.
static_assert(offsetof(MemPoolProps, reserved) <=
              offsetof(CUmemPoolProps, reserved));
#endif
SAME_FIELD(MemAllocationProp, type);
SAME_FIELD(MemAllocationProp, requestedHandleTypes);
SAME_FIELD(MemAllocationProp, location);
SAME_FIELD(MemAllocationProp, win32HandleMetaData);
SAME_FIELD(MemAllocationProp, allocFlags);
SAME_FIELD(MemAccessDesc, location);
SAME_FIELD(MemAccessDesc, flags);
SAME_FIELD(LaunchAttribute, id);
SAME_PLACE(LaunchAttribute, value, value.clusterDim.x);
SAME_PLACE(LaunchConfig, grid, gridDimX);
SAME_PLACE(LaunchConfig, block, blockDimX);
SAME_PLACE(LaunchConfig, stream, hStream);
SAME_FIELD(LaunchConfig, sharedMemBytes);
SAME_FIELD(LaunchConfig, attrs);
SAME_FIELD(LaunchConfig, numAttrs);

#define SAME(ours, theirs) static_assert(int(ours) == int(theirs))

SAME(Status::Success, CUDA_SUCCESS);
SAME(Status::InvalidValue, CUDA_ERROR_INVALID_VALUE);
SAME(Status::OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
SAME(Status::NotInitialized, CUDA_ERROR_NOT_INITIALIZED);
SAME(Status::Deinitialized, CUDA_ERROR_DEINITIALIZED);
SAME(Status::StubLibrary, CUDA_ERROR_STUB_LIBRARY);
SAME(Status::NoDevice, CUDA_ERROR_NO_DEVICE);
SAME(Status::InvalidDevice, CUDA_ERROR_INVALID_DEVICE);
SAME(Status::InvalidImage, CUDA_ERROR_INVALID_IMAGE);
SAME(Status::InvalidContext, CUDA_ERROR_INVALID_CONTEXT);
SAME(Status::InvalidHandle, CUDA_ERROR_INVALID_HANDLE);
SAME(Status::IllegalState, CUDA_ERROR_ILLEGAL_STATE);
SAME(Status::NotFound, CUDA_ERROR_NOT_FOUND);
SAME(Status::NotReady, CUDA_ERROR_NOT_READY);
SAME(Status::IllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS);
SAME(Status::ContextIsDestroyed, CUDA_ERROR_CONTEXT_IS_DESTROYED);
SAME(Status::InvalidPtx, CUDA_ERROR_INVALID_PTX);
SAME(Status::Assert, CUDA_ERROR_ASSERT);
SAME(Status::HostMemoryAlreadyRegistered,
     CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
SAME(Status::LaunchFailed, CUDA_ERROR_LAUNCH_FAILED);
SAME(Status::NotSupported, CUDA_ERROR_NOT_SUPPORTED);
SAME(Status::SystemDriverMismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
SAME(Status::StreamCaptureUnsupported, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
SAME(Status::StreamCaptureInvalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
SAME(Status::StreamCaptureUnjoined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
SAME(Status::StreamCaptureIsolation, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
SAME(Status::StreamCaptureImplicit, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
SAME(Status::CapturedEvent, CUDA_ERROR_CAPTURED_EVENT);
SAME(Status::Unknown, CUDA_ERROR_UNKNOWN);
SAME(DeviceAttribute::UnifiedAddressing,
     CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING);
SAME(DeviceAttribute::ManagedMemory, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY);
SAME(DeviceAttribute::ConcurrentManagedAccess,
     CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
SAME(DeviceAttribute::VirtualMemoryManagement,
     CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED);
SAME(DeviceAttribute::MemoryPools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
SAME(MemPoolAttribute::ReuseFollowEventDependencies,
     CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES);
SAME(MemPoolAttribute::ReuseAllowOpportunistic,
     CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC);
SAME(MemPoolAttribute::ReuseAllowInternalDependencies,
     CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES);
SAME(MemPoolAttribute::ReleaseThreshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
SAME(MemPoolAttribute::ReservedCurrent, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
SAME(MemPoolAttribute::ReservedHigh, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH);
SAME(MemPoolAttribute::UsedCurrent, CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
SAME(MemPoolAttribute::UsedHigh, CU_MEMPOOL_ATTR_USED_MEM_HIGH);
SAME(CaptureStatus::None, CU_STREAM_CAPTURE_STATUS_NONE);
SAME(CaptureStatus::Active, CU_STREAM_CAPTURE_STATUS_ACTIVE);
SAME(CaptureStatus::Invalidated, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
SAME(CaptureMode::Global, CU_STREAM_CAPTURE_MODE_GLOBAL);
SAME(CaptureMode::ThreadLocal, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
SAME(CaptureMode::Relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
SAME(Granularity::Minimum, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
SAME(Granularity::Recommended, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
SAME(JitOption::ErrorLogBuffer, CU_JIT_ERROR_LOG_BUFFER);
SAME(JitOption::OptimizationLevel, CU_JIT_OPTIMIZATION_LEVEL);
SAME(JitOption::ErrorLogBufferBytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
SAME(FunctionAttribute::MaxDynamicSharedBytes,
     CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
SAME(streamNonBlocking, CU_STREAM_NON_BLOCKING);
SAME(eventDisableTiming, CU_EVENT_DISABLE_TIMING);
SAME(memAttachGlobal, CU_MEM_ATTACH_GLOBAL);
SAME(graphAutoFreeOnLaunch, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
SAME(memAttachHost, CU_MEM_ATTACH_HOST);
SAME(memHostPortable, CU_MEMHOSTALLOC_PORTABLE);
SAME(memHostDeviceMap, CU_MEMHOSTALLOC_DEVICEMAP);
SAME(allocationTypePinned, CU_MEM_ALLOCATION_TYPE_PINNED);
SAME(locationTypeDevice, CU_MEM_LOCATION_TYPE_DEVICE);
SAME(accessReadWrite, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
SAME(launchAttributeClusterDimension, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
SAME(DeviceAttribute::ComputeCapabilityMajor,
     CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME(DeviceAttribute::ComputeCapabilityMinor,
     CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
SAME(userObjectNoDestructorSync, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
SAME(graphUserObjectMove, CU_GRAPH_USER_OBJECT_MOVE);
