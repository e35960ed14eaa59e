#!/usr/bin/env bash
# Makes each kernel's PTX from its CUDA C++, with clang 19 and the prelude in toolchain/clang.
# The PTX is checked in, so that the golden table needs Go alone and does not move with clang.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
# shellcheck source=toolchain/dev/bazelw/install.sh
source toolchain/dev/bazelw/install.sh

install_frontend
for source in compiler/testdata/kernels/*.cu; do
  cuda_to_ptx "$source" "${source%.cu}.ptx"
done
