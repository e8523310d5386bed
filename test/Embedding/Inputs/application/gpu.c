// A call that fails its checks, and so needs the runtime but not a GPU.

#include <stdio.h>

#ifdef HEADER
#include HEADER

int main(void) {
  puts(app_linear_error(app_linear(NULL, 2, 3, NULL, 2, 2, NULL, 2, NULL, 2, 2,
                                   /*stream=*/NULL)));
  return 0;
}
#endif
