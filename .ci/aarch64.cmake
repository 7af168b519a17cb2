# Builds for AArch64 with Debian's cross compiler, and runs the tests under QEMU.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
# DLPack is only a header, which Debian files under the host's architecture.
file(GLOB dlpack_DIR /usr/lib/*/cmake/dlpack)
