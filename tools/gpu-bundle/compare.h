// Runs a kernel on the host and on the GPU, from the same buffers, and compares
// every element of them afterwards.

#ifndef TILE_TOOLS_GPU_BUNDLE_COMPARE_H
#define TILE_TOOLS_GPU_BUNDLE_COMPARE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { f16, bf16, f32, f64, i8, i16, i32, i64 } Element;

/// What new buffers hold.
typedef enum {
  /// Floats between -1 and 1, or any integers.
  Ordinary,
  /// Any bits, and now and then a zero, a limit, a subnormal or a NaN.
  Special,
  /// Zeros and ones, which add exactly in any order.
  Exact,
} Contents;

typedef struct {
  Element element;
  int64_t count;
  /// Each is `offset` bytes into its allocation.
  char *host, *device;
  int64_t offset;
} Buffer;

/// Applies to the buffers of later checks. A shifted one starts one element
/// past an aligned address.
void useBuffers(Contents contents, bool areShifted);
/// It lasts until the end of the next check.
Buffer *create(Element element, int64_t count);
/// The address for the side that is running.
void *at(const Buffer *buffer);

void startChecks(void);
/// Returns the exit status.
int endChecks(void);

void beginHost(void);
void beginGpu(void);
/// The two errors are null for a call that returned 0.
void compare(const char *name, const char *hostError, const char *gpuError,
             const char *wantedError);

/// Both sides must fail with `message`, or succeed if that is null.
#define CHECK_FAILS(message, kernel, ...)                                      \
  do {                                                                         \
    beginHost();                                                               \
    int hostCode = host_##kernel(__VA_ARGS__);                                 \
    beginGpu();                                                                \
    int gpuCode = nvvm_##kernel(__VA_ARGS__, 0);                               \
    compare(#kernel, hostCode ? host_##kernel##_error(hostCode) : 0,           \
            gpuCode ? nvvm_##kernel##_error(gpuCode) : 0, message);            \
  } while (0)
#define CHECK(kernel, ...) CHECK_FAILS(0, kernel, __VA_ARGS__)

#endif // TILE_TOOLS_GPU_BUNDLE_COMPARE_H
