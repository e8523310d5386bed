# shellcheck shell=bash disable=SC2034,SC2154
# What tools/dev installs. It sets $build and uses the lists below.

llvm=/usr/lib/llvm-22
build_packages=(ca-certificates ccache clang-22 cmake g++ gcc-aarch64-linux-gnu
  gcc-riscv64-linux-gnu git libc6-dev-arm64-cross libc6-dev-riscv64-cross libmlir-22-dev
  libzip-dev lld-22 llvm-22 llvm-22-dev llvm-22-tools mlir-22-tools ninja-build qemu-user)
test_packages=(dpkg-dev file python3 python3-numpy python3-venv)
python_packages=(python3-dev python3-venv)
bench_packages=(python3 python3-venv)
lint_packages=(clang-format-22 clang-tidy-22 libclang-22-dev python3-venv shellcheck)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_packages() {
  local package missing=()
  if ! command -v dpkg-query >/dev/null; then
    echo "tools/dev needs Debian 12. With your own LLVM 22, run cmake -DMLIR_DIR=..." >&2
    exit 1
  fi
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  # A broken third-party source need not stop Debian's own packages.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

create_venv() {
  [[ -x $build/venv/bin/pip ]] || /usr/bin/python3 -m venv "$build/venv"
}

# Usage: install_with_pip END_OF_PATH PIP_ARGUMENT...
install_with_pip() {
  [[ -d $build/venv && -n $(find "$build/venv" -type f -path "*/$1" -print -quit) ]] && return
  echo "Installing $2 into $build/venv"
  create_venv
  "$build/venv/bin/pip" install --quiet "${@:2}"
}

install_ruff() {
  install_with_pip ruff 'ruff==0.14.*'
}

install_mypy() {
  install_with_pip mypy 'mypy==1.18.*'
}

# What builds the Python package, its extras, and what its tests and examples use.
install_python_dependencies() {
  local wanted=('nanobind==3.1.*' 'scikit-build-core==1.2.*' 'torch==2.16.*' torch-mlir==20261001
    'transformers==5.*' distributed ml_dtypes onnx pytest) stamp=$build/venv/python-dependencies
  [[ -f $stamp && $(<"$stamp") == "${wanted[*]}" ]] && return
  echo "Installing PyTorch and the rest into $build/venv"
  create_venv
  "$build/venv/bin/pip" install --quiet --no-compile "${wanted[@]}"
  echo "${wanted[*]}" >"$stamp"
}

# NVIDIA's own packages of them, for the tests that read SASS.
install_cuda_assembler() {
  # PyTorch brings other copies, in a folder that the tests do not search.
  local bin=nvidia/cu13/bin
  command -v ptxas >/dev/null || install_with_pip "$bin/ptxas" 'nvidia-cuda-nvcc==13.0.*' --no-deps
  command -v nvdisasm >/dev/null || install_with_pip "$bin/nvdisasm" 'nvidia-cuda-nvdisasm==13.*'
}

# Debian 12's OpenBLAS is older than today's processors, and would run slowly on them.
install_openblas() {
  install_with_pip libscipy_openblas.so 'scipy-openblas32==0.3.30.*'
}

# Debian 12's QEMU loads plugins, but lacks Zvfbfmin and never shortens a strip.
# The backport is the other way round, so it is unpacked beside it, not installed.
unpack_recent_qemu() {
  local folder=$build/recent-qemu mirror
  [[ -x $folder/usr/bin/qemu-riscv64 ]] && return
  echo "Unpacking qemu-user from bookworm-backports into $folder"
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
  mkdir -p "$folder/apt/lists/partial" "$folder/apt/none"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm-backports main" \
    >"$folder/apt/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$folder/apt/sources.list"
    -o "Dir::Etc::SourceParts=$folder/apt/none" -o "Dir::State::Lists=$folder/apt/lists"
    -o "Dir::Cache=$folder/apt" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  (cd "$folder/apt" && "${apt[@]}" download qemu-user/bookworm-backports)
  dpkg-deb --fsys-tarfile "$folder"/apt/qemu-user_*.deb | tar -x -C "$folder" ./usr/bin/qemu-riscv64
  rm -r "$folder/apt"
}
