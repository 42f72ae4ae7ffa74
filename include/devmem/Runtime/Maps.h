//===- Maps.h - Arrays that stay on an OpenMP device --------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Code from --devmem-hoist-maps says what each target region is about to map,
// and what the host is about to touch. In front of a region the runtime takes a
// reference to its arrays, so that the region finds them present and copies
// nothing. Each copy that the region would have made is put off until the other
// side needs those bytes, and is dropped if it never does.
//
// The state is the calling thread's. Nothing stays mapped once control is in
// code that makes no such calls.
//
//===----------------------------------------------------------------------===//

#ifndef DEVMEM_RUNTIME_MAPS_H
#define DEVMEM_RUNTIME_MAPS_H

#include "devmem/Runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/// No array of up to this many bytes is kept, so scalars need no calls.
#define DEVMEM_MAPS_SCALAR_BYTES 16

// In place of a count of bytes, these say how to find the memory that is meant.

/// It is the array of the flang descriptor at the address.
#define DEVMEM_MAPS_DESCRIBED (-1)
/// It is what the caller lent for the argument that is this address.
#define DEVMEM_MAPS_LENT (-2)
/// It may be any.
#define DEVMEM_MAPS_ANYWHERE (-3)

// What the host, or a target region, may do to memory.

#define DEVMEM_MAPS_READ 0x1u
#define DEVMEM_MAPS_WRITE 0x2u
/// It is certain to overwrite or free every byte, and reads none.
#define DEVMEM_MAPS_WHOLE 0x4u
#define DEVMEM_MAPS_FREE 0x8u
/// For a descriptor: it may follow the components and call the procedures of a
/// derived type. It frees only a pointer's or an allocatable's array.
#define DEVMEM_MAPS_DEEP 0x10u
/// It has just allocated the memory, whose contents are undefined.
#define DEVMEM_MAPS_NEW 0x20u

// What a map clause says.

#define DEVMEM_MAPS_TO 0x100u
#define DEVMEM_MAPS_FROM 0x200u
/// It says nothing else, and its bytes hold no pointers.
#define DEVMEM_MAPS_PLAIN 0x400u
/// It may map only some of the bytes.
#define DEVMEM_MAPS_PARTIAL 0x800u

typedef enum DevmemMapsConstruct {
  /// A target region, which maps its clauses while it runs.
  DEVMEM_MAPS_REGION = 0,
  /// The start of a data region, or an `enter data`.
  DEVMEM_MAPS_ENTER_DATA = 1,
  /// An update, an `exit data`, or the end of a data region.
  DEVMEM_MAPS_OTHER_DATA = 2
} DevmemMapsConstruct;

#define DEVMEM_MAPS_DEFAULT_DEVICE (-1)

/// These bracket a function's body. At its end all arrays come back, unless its
/// caller said devmemMapsHandOver in front of the call.
DEVMEM_API size_t devmemMapsEnter(void);
DEVMEM_API void devmemMapsLeave(size_t frame);
DEVMEM_API void devmemMapsHandOver(void);

/// Says what the next callee can reach through `argument`.
DEVMEM_API void devmemMapsLend(const void *argument, const void *address,
                               int64_t bytes);

/// Readies memory for the host's `access`. A null `address` is no memory,
/// except with DEVMEM_MAPS_ANYWHERE.
DEVMEM_API void devmemMapsTouch(const void *address, int64_t bytes,
                                uint32_t access);

/// Finds addresses around this one at which such a touch has nothing to do:
/// `found[1]` of them, from `found[0]` on. That holds until the next
/// devmemMapsPrepare or DEVMEM_MAPS_NEW.
DEVMEM_API void devmemMapsFindQuiet(const void *address, int64_t bytes,
                                    uint32_t access, uint64_t found[2]);

/// Unmaps all that is kept: in front of unknown code, after copying it back,
/// and at the end of the program, without.
DEVMEM_API void devmemMapsRelease(void);
DEVMEM_API void devmemMapsDiscard(void);

/// Adds a clause to the next construct. `flags` also has a region's access.
DEVMEM_API void devmemMapsAddClause(const void *address, int64_t bytes,
                                    uint32_t flags);

/// Says that the next region is certain to write these bytes.
DEVMEM_API void devmemMapsAddOverwrite(const void *address, int64_t bytes);

/// Readies the device for that construct. `condition` is its `if` clause. Idle
/// arrays make room if the device would otherwise hold more than `capacity`,
/// and also more than it has held for the constructs alone.
DEVMEM_API void devmemMapsPrepare(int32_t construct, int32_t device,
                                  int32_t condition, int64_t capacity);

#ifdef __cplusplus
} // extern "C"
#endif

#endif // DEVMEM_RUNTIME_MAPS_H
