#include "compare.h"

#include "tile/Runtime/Emulation.h"
#include "tile/Runtime/Gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/// The fraction of an integer is 0.
static const struct {
  int bits, fraction;
} kFormats[] = {[f16] = {16, 10}, [bf16] = {16, 7}, [f32] = {32, 23},
                [f64] = {64, 52}, [i8] = {8, 0},    [i16] = {16, 0},
                [i32] = {32, 0},  [i64] = {64, 0}};

static Buffer buffers[16];
static int numBuffers, numChecks, numFailures;
static Contents contents;
static bool areShifted, onGpu;
/// What each side printed, and the real standard output.
static FILE *printed[2];
static int console;

static void require(int status) {
  if (status == 0)
    return;
  fprintf(stderr, "%s\n", tileGpuLastError());
  exit(1);
}

static int64_t sizeOf(Element element) { return kFormats[element].bits / 8; }

static uint64_t signOf(Element element) {
  return UINT64_C(1) << (kFormats[element].bits - 1);
}

/// For an integer, its largest value.
static uint64_t infinityOf(Element element) {
  return signOf(element) - (UINT64_C(1) << kFormats[element].fraction);
}

static uint64_t randomBits(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state ^ state >> 32;
}

static uint64_t randomElement(Element element) {
  int fraction = kFormats[element].fraction;
  uint64_t bits = randomBits(), choice = randomBits() >> 32;
  uint64_t infinity = infinityOf(element), sign = bits & signOf(element);
  uint64_t unit = UINT64_C(1) << fraction;
  uint64_t one = fraction ? infinity >> 1 & infinity : 1;
  uint64_t edges[] = {
      0, 1, unit - 1, unit, one, one + 1, infinity - 1, infinity, infinity + 1};
  size_t numEdges = sizeof edges / sizeof *edges;
  if (contents == Exact)
    return choice % 2 * one;
  if (contents == Special)
    return choice % 3 ? bits : sign | edges[choice / 3 % numEdges];
  return fraction ? sign | (one - (1 + choice % 4) * unit) | (bits & (unit - 1))
                  : bits;
}

void useBuffers(Contents newContents, bool newAreShifted) {
  contents = newContents;
  areShifted = newAreShifted;
}

Buffer *create(Element element, int64_t count) {
  int64_t size = sizeOf(element), offset = areShifted ? size : 0;
  char *host = malloc(offset + count * size + 1), *device = NULL;
  if (!host) {
    perror("allocating host memory");
    exit(1);
  }
  for (int64_t i = 0; i < count; ++i) {
    uint64_t bits = randomElement(element);
    memcpy(host + offset + i * size, &bits, size);
  }
  require(tileGpuAllocate((void **)&device, offset + count * size, NULL));
  buffers[numBuffers] =
      (Buffer){element, count, host + offset, device + offset, offset};
  return &buffers[numBuffers++];
}

void *at(const Buffer *buffer) { return onGpu ? buffer->device : buffer->host; }

void startChecks(void) {
#ifdef EMULATE
  tileGpuUseDriverWithExtras(tileEmulatorDriver(), tileEmulatorDriverExtras());
#endif
  char name[256];
  require(tileGpuDeviceName(name, sizeof name));
  printf("%-16s %10s  on %s\n", "kernel", "elements", name);
  console = dup(STDOUT_FILENO);
}

int endChecks(void) {
  printf("%d checks, %d failed\n", numChecks, numFailures);
  return numFailures != 0;
}

static void sendOutputTo(int descriptor) {
  fflush(stdout);
  if (descriptor < 0 || dup2(descriptor, STDOUT_FILENO) < 0) {
    perror("capturing the output");
    exit(1);
  }
}

static void begin(bool isGpu) {
  onGpu = isGpu;
  printed[isGpu] = tmpfile();
  sendOutputTo(printed[isGpu] ? fileno(printed[isGpu]) : -1);
}

void beginHost(void) {
  for (const Buffer *buffer = buffers; buffer < buffers + numBuffers; ++buffer)
    require(tileGpuWrite(buffer->device, buffer->host,
                         buffer->count * sizeOf(buffer->element), NULL));
  require(tileGpuWait(NULL));
  begin(false);
}

void beginGpu(void) { begin(true); }

static bool printedTheSame(void) {
  int host = EOF, gpu = EOF;
  if (fseek(printed[0], 0, SEEK_SET) != 0 ||
      fseek(printed[1], 0, SEEK_SET) != 0)
    return false;
  do {
    host = fgetc(printed[0]);
    gpu = fgetc(printed[1]);
  } while (host == gpu && host != EOF);
  return host == gpu;
}

/// Every NaN counts as the same one.
static uint64_t bitsAt(const char *data, Element element, int64_t i) {
  uint64_t bits = 0;
  memcpy(&bits, data + i * sizeOf(element), sizeOf(element));
  return (bits & ~signOf(element)) > infinityOf(element) ? UINT64_MAX : bits;
}

/// Frees the buffer too.
static int64_t countDifferences(const Buffer *buffer) {
  int64_t bytes = buffer->count * sizeOf(buffer->element), differences = 0;
  char *copy = malloc(bytes + 1);
  require(tileGpuRead(copy, buffer->device, bytes, NULL));
  if (memcmp(copy, buffer->host, bytes) != 0)
    for (int64_t i = 0; i < buffer->count; ++i)
      differences += bitsAt(copy, buffer->element, i) !=
                     bitsAt(buffer->host, buffer->element, i);
  require(tileGpuFree(buffer->device - buffer->offset, NULL));
  free(copy);
  free(buffer->host - buffer->offset);
  return differences;
}

static bool isAsWanted(const char *error, const char *wanted) {
  return error && wanted ? strstr(error, wanted) != NULL : error == wanted;
}

void compare(const char *name, const char *hostError, const char *gpuError,
             const char *wantedError) {
  int64_t elements = 0, differences = 0;
  for (; numBuffers > 0; --numBuffers) {
    elements += buffers[numBuffers - 1].count;
    differences += countDifferences(&buffers[numBuffers - 1]);
  }
  sendOutputTo(console);
  const char *problem = NULL;
  if (!isAsWanted(gpuError, wantedError))
    problem = gpuError ? gpuError : "THE GPU DID NOT FAIL";
  else if (!isAsWanted(hostError, wantedError))
    problem = hostError ? hostError : "THE HOST DID NOT FAIL";
  else if (differences != 0)
    problem = "DIFFERENT BITS";
  else if (!printedTheSame())
    problem = "DIFFERENT OUTPUT";
  fclose(printed[0]);
  fclose(printed[1]);
  ++numChecks;
  numFailures += problem != NULL;
  printf("%-16s %10lld  %s%s%s\n", name, (long long)elements,
         problem ? problem : "same bits",
         contents == Special ? ", special values" : "",
         areShifted ? ", unaligned" : "");
}
