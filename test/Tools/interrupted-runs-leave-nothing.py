# RUN: rm -rf %t && mkdir -p %t/temporary && cd %t && %python %s
import atexit
import os
import signal
import subprocess
import time
from pathlib import Path

Path("spin.mlir").write_text("""func.func @spin(%forever: i1, %x: i32, %m: memref<i32>) {
  scf.while : () -> () {
    scf.condition(%forever)
  } do {
    memref.store %x, %m[] : memref<i32>
    scf.yield
  }
  return
}""")
# Like gcc, it has a child and a temporary file of its own. It goes on once there is a file named go.
Path("slow-cc").write_text("""#!/bin/sh
touch "$TMPDIR/own"
sh -c 'touch started; until [ -e go ]; do sleep 0.05; done' "$TMPDIR"
exec riscv64-linux-gnu-gcc "$@"
""")
Path("slow-cc").chmod(0o755)
FOLDER = Path("temporary").resolve()
INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def children():
    """The command lines that name a temporary file."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found.append(path.read_bytes())
        except OSError:
            continue
    return [line for line in found if bytes(FOLDER) in line]


def start(forever, ignored=None, **variables):
    def set_signals():
        for number in INTERRUPTS:
            signal.signal(number, signal.SIG_IGN if number == ignored else signal.SIG_DFL)

    command = ["tile-run", "spin.mlir", f"--input={forever}", "--input=0", "--input=0", "--output=out.npy"]
    run = subprocess.Popen(
        command, env=os.environ | {"TMPDIR": str(FOLDER)} | variables, preexec_fn=set_signals
    )
    atexit.register(run.kill)
    return run


def start_linking(ignored=None):
    Path("started").unlink(missing_ok=True)
    run = start(0, ignored, TILE_RISCV_CC="./slow-cc")
    wait_until(Path("started").exists)
    return run


def start_qemu():
    run = start(1)
    wait_until(lambda: any(b"qemu-riscv64" in line for line in children()))
    return run


def interrupt(run, number):
    run.send_signal(number)
    assert run.wait() == -number
    wait_until(lambda: not children())
    assert not Path("out.npy").exists()


for number in INTERRUPTS:
    for begin in (start_qemu, start_linking):
        interrupt(begin(), number)
        assert not os.listdir(FOLDER), os.listdir(FOLDER)

interrupt(start_qemu(), signal.SIGKILL)

# Under nohup, a hang-up changes nothing.
run = start_linking(ignored=signal.SIGHUP)
run.send_signal(signal.SIGHUP)
Path("go").touch()
assert run.wait() == 0 and Path("out.npy").exists()
