# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
from pathlib import Path

from commands import accepts, refuses

# The helper has the name that the kernel is about to get.
SOURCE = """func.func private @model(%x: tensor<?xi32>) -> tensor<?xi32> {
  %y = tile.add %x, %x : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %y : tensor<?xi32>
}
func.func @NAME(%x: tensor<?xi32>) -> tensor<?xi32> {
  %y = call @model(%x) : (tensor<?xi32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}"""
COMPILE, RUN = ["tile-compile", "-", "--target=host"], ["tile-run", "-", "--target=host"]
Path("main.c").write_text("""#include "model.h"
#include <stdio.h>
int main(void) {
  int32_t x[] = {1, 2, 3}, y[3];
  int64_t count;
  int code = model_shapes(x, 3, &count) || model(x, 3, y, count);
  printf("%s %d", model_error(code), y[2]);
}""")
for name, refusal in [("main", "--name=model"), ('"torch-jit-export"', "give it another with --name")]:
    source = SOURCE.replace("NAME", name)
    refuses(refusal, *COMPILE, "--emit=header", source=source)
    accepts(*COMPILE, "--name=model", "--emit=header", "-o", "model.h", source=source)
    accepts(*COMPILE, "--name=model", "--emit=obj", "-o", "model.o", source=source)
    accepts("cc", "main.c", "model.o", "-o", "main")
    assert accepts("./main") == b"success 6"
assert b"2xi32" in accepts(*RUN, "--name=model", "--input=random:2", source=source)

two = """func.func @"a-b"() -> i8 { %c = arith.constant 1 : i8  return %c : i8 }
func.func @other() -> i8 { %c = arith.constant 2 : i8  return %c : i8 }"""
refuses("say which function to rename, as --name=OLD=NEW: a-b, other", *COMPILE, "--name=f", source=two)
refuses("there is no public function 'c'", *COMPILE, "--name=c=f", source=two)
refuses("<stdin>:2:1: error: the name 'other' in --name is", *COMPILE, "--name=a-b=other", source=two)
refuses("the name '1f' in --name is not an identifier", *COMPILE, "--name=a-b=1f", source=two)
header = accepts(*COMPILE, "--name=a-b=f", "--symbol-prefix=my_", "--emit=header", source=two)
assert b"int my_f(" in header and b"int my_other(" in header
for flags, value in [("--entry=a-b --name=f", 1), ("--name=a-b=f", 1), ("--entry=other --name=a-b=f", 2)]:
    assert accepts(*RUN, *flags.split(), source=two).decode() == f"output 0: i8 = {value}\n"
