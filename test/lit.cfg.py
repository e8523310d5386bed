import os

import lit.formats

config.name = "Tile"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".py", ".test", ".c", ".cpp"]
config.excludes = ["Inputs", "Support", "conftest.py", "lit.cfg.py"]
config.test_source_root = os.path.join(config.source_dir, "test")
config.test_exec_root = os.path.join(config.build_dir, "test")

tools = [os.path.join(config.build_dir, "bin"), config.llvm_tools, os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(tools)
config.environment["PYTHONPATH"] = os.path.join(config.test_source_root, "Support")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["RECENT_QEMU"] = config.recent_qemu
# A report must not pass for a tool's own exit status of 1, so it aborts. A kernel that cannot
# allocate returns an error code, so malloc must be allowed to fail.
config.environment["ASAN_OPTIONS"] = "abort_on_error=1:allocator_may_return_null=1"
config.environment["UBSAN_OPTIONS"] = "abort_on_error=1:print_stacktrace=1"

if "-fsanitize" in config.cxx_flags:
    config.available_features.add("sanitizers")

# A user's project, compiled as Tile was, but without optimization.
configure = (
    f"cmake -G Ninja -DCMAKE_C_COMPILER={config.cc} -DCMAKE_CXX_COMPILER={config.cxx}"
    f" '-DCMAKE_CXX_FLAGS={config.cxx_flags} -O0' '-DCMAKE_EXE_LINKER_FLAGS={config.linker_flags}'"
    f" -DMLIR_DIR={config.mlir_dir}"
)

venv = os.path.join(config.build_dir, "venv")
config.substitutions += [
    ("%configure", configure),
    ("%python", config.python),
    # Without bytecode, each import of PyTorch would compile it again.
    (
        "%pytest",
        f"env -u PYTHONPATH PYTHONDONTWRITEBYTECODE= PYTHONPYCACHEPREFIX={venv}/bytecode "
        f"{venv}/bin/pytest -q -p no:cacheprovider",
    ),
    ("%examples", os.path.join(config.source_dir, "docs", "examples")),
    ("%root", config.source_dir),
    ("%build", config.build_dir),
    ("%qemu", "qemu-riscv64 -cpu rv64,v=true,vext_spec=v1.0,vlen=256,elen=64"),
]
